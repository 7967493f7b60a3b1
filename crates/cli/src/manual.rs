//! `ferrocl completions` and `ferrocl man`

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Command, Error};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write a page for each command into this folder, and print nothing
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn completions(shell: Shell, out: &mut impl Write) -> Result<(), Error> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public_commands(), "ferrocl", &mut script);
    Ok(out.write_all(&script)?)
}

pub fn pages(arguments: &Arguments, out: &mut impl Write) -> Result<(), Error> {
    match &arguments.output {
        None => Ok(clap_mangen::Man::new(public_commands()).render(out)?),
        Some(folder) => fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(public_commands(), folder))
            .map_err(|error| Error::File(folder.clone(), error)),
    }
}

/// Some shells' generators would offer hidden commands too.
fn public_commands() -> clap::Command {
    let all = Command::command();
    clap::Command::new("ferrocl")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .subcommand_required(true)
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()).cloned())
}
