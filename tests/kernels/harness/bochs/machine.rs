//! A bochs process that runs user code on copies of this process's pages, at their own addresses.
//!
//! Pages go in through the machine's disk, and come out through bochs's debugger, which also makes each
//! side wait for the other.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::{self, Child, ChildStdin, ChildStdout, Command, Stdio};
use std::{env, fs, io};

pub const PAGE: usize = 4096;
pub type Page = [u8; PAGE];

/// Where the firmware sees the machine's memory.
const HIGH: u64 = 0xffff_ff80_0000_0000;
/// The entry of a page table for that.
const SYSTEM: u64 = 0xf_5023;
/// The address of the first frame, which has the state. The second has the root of the page tables.
const FRAMES: u64 = 1 << 20;
/// Where the state has the vector registers, as XSAVE lays them out. Before them are its words.
pub const VECTORS: usize = 1024;

std::arch::global_asm!(
    include_str!("firmware.s"),
    high = const HIGH,
    system = const SYSTEM,
    state = const FRAMES,
    tables = const FRAMES + PAGE as u64,
    vectors = const VECTORS,
    options(att_syntax),
);

unsafe extern "C" {
    safe static bochs_firmware: [u8; 1 << 16];
}

pub struct Machine {
    child: Child,
    commands: ChildStdin,
    answers: BufReader<ChildStdout>,
    folder: PathBuf,
    disk: fs::File,
    /// The machine's memory, as it was when last sent or fetched.
    frames: Vec<Page>,
    unsent: BTreeSet<usize>,
    /// The frame of each page of this process.
    pub resident: BTreeMap<u64, usize>,
}

pub fn word(page: &Page, index: usize) -> u64 {
    u64::from_le_bytes(page.as_chunks().0[index])
}

pub fn set_word(page: &mut Page, index: usize, value: u64) {
    page.as_chunks_mut().0[index] = value.to_le_bytes();
}

impl Machine {
    pub fn start(model: &str) -> io::Result<Machine> {
        let folder = env::temp_dir().join(format!("ferrocl-bochs-{}", process::id()));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("rom"), bochs_firmware)?;
        let disk = fs::File::create(folder.join("disk"))?;
        disk.set_len(64 * 16 * 63 * 512)?;
        let settings = format!(
            "cpu: model={model}, ips=1000000, reset_on_triple_fault=0\nmegs: 128\nromimage: file=rom\n\
             ata0-master: type=disk, path=disk, cylinders=64, heads=16, spt=63\nboot: disk\n\
             display_library: term\nmagic_break: enabled=1\nlog: log\npanic: action=fatal\n\
             sound: driver=dummy\nspeaker: enabled=0\n"
        );
        fs::write(folder.join("settings"), settings)?;
        let mut command = Command::new("bochs-bin");
        command.args(["-q", "-f", "settings"]).current_dir(&folder).env("TERM", "vt100");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let commands = child.stdin.take().expect("a pipe");
        let answers = BufReader::new(child.stdout.take().expect("a pipe"));
        let (frames, unsent, resident) = Default::default();
        let mut machine =
            Machine { child, commands, answers, folder, disk, frames, unsent, resident };
        machine.prompt()?;
        machine.order(&["c"])?;
        machine.forget();
        Ok(machine)
    }

    /// Drops all pages.
    pub fn forget(&mut self) {
        (self.frames, self.unsent) = (vec![[0; PAGE]; 2], [0, 1].into());
        set_word(&mut self.frames[1], 511, SYSTEM);
        self.resident.clear();
    }

    /// The registers, as they are to be or were at the last exception.
    pub fn state(&self) -> &Page {
        &self.frames[0]
    }

    pub fn set_state(&mut self, state: Page) {
        self.set_frame(0, state);
    }

    /// Gives the page at an address these contents.
    pub fn set_page(&mut self, address: u64, contents: Page) {
        const USABLE: u64 = 0x67;
        let mut frame = 1;
        for shift in [39, 30, 21, 12] {
            let index = (address >> shift) as usize % 512;
            if word(&self.frames[frame], index) == 0 {
                let next = self.frames.len();
                set_word(&mut self.frames[frame], index, FRAMES + (next * PAGE) as u64 + USABLE);
                self.frames.push([0; PAGE]);
                self.unsent.extend([frame, next]);
            }
            frame = (word(&self.frames[frame], index) - FRAMES) as usize / PAGE;
        }
        self.resident.insert(address, frame);
        self.set_frame(frame, contents);
    }

    fn set_frame(&mut self, frame: usize, contents: Page) {
        if self.frames[frame] != contents {
            self.frames[frame] = contents;
            self.unsent.insert(frame);
        }
    }

    /// Runs until the next exception.
    pub fn run(&mut self) -> io::Result<()> {
        let mut records = Vec::new();
        for &frame in &self.unsent {
            records.extend((HIGH + FRAMES + (frame * PAGE) as u64).to_le_bytes());
            records.resize(records.len().next_multiple_of(512), 0);
            records.extend(&self.frames[frame]);
        }
        self.disk.write_all_at(&records, 0)?;
        let count = format!("set ebx = {}", std::mem::take(&mut self.unsent).len());
        self.frames[0] = self.fetch(&[&count, "c"], 1)?[0];
        Ok(())
    }

    /// Calls `write` with the address and the bytes of all that the code has changed.
    pub fn take_changes(&mut self, mut write: impl FnMut(u64, &[u8])) -> io::Result<()> {
        let now = self.fetch(&[], self.frames.len())?;
        for (&address, &frame) in &self.resident {
            let (old, new) = (&mut self.frames[frame], &now[frame]);
            let mut at = if old == new { PAGE } else { 0 };
            while at < PAGE {
                let changed = (at..PAGE).take_while(|&at| old[at] != new[at]).count();
                if changed > 0 {
                    write(address + at as u64, &new[at..at + changed]);
                }
                at += changed + 1;
            }
            *old = *new;
        }
        Ok(())
    }

    /// The first frames, after some commands.
    fn fetch(&mut self, before: &[&str], count: usize) -> io::Result<Vec<Page>> {
        let dump = format!("writemem \"dump\" {:#x} {}", HIGH + FRAMES, count * PAGE);
        self.order(&[before, &[&dump]].concat())?;
        Ok(fs::read(self.folder.join("dump"))?.as_chunks().0.to_vec())
    }

    fn order(&mut self, commands: &[&str]) -> io::Result<()> {
        self.commands.write_all((commands.join("\n") + "\n").as_bytes())?;
        commands.iter().try_for_each(|_| self.prompt())
    }

    /// Waits for the next `<bochs:NUMBER>`.
    fn prompt(&mut self) -> io::Result<()> {
        loop {
            let mut text = Vec::new();
            if self.answers.read_until(b'>', &mut text)? == 0 {
                let log = fs::read_to_string(self.folder.join("log")).unwrap_or_default();
                return Err(io::Error::other(format!("bochs has ended:\n{log}")));
            }
            if text.windows(7).any(|part| part == b"<bochs:") {
                return Ok(());
            }
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        let _ = fs::remove_dir_all(&self.folder);
    }
}
