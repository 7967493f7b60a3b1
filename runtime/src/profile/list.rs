//! The value of `FERROCL_PROFILE`: commas stand between platforms, and plus signs between the
//! devices of one. Each device is a built-in profile's name or a file's path.

use std::fs::File;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use super::Profile;
use super::file::{self, BUILT_IN, Fault};

const SEPARATORS: [char; 2] = [',', '+'];

/// The loaders and many programs have room for only so many platforms and devices.
const DEVICE_LIMIT: usize = 64;

/// No profile is longer, and a device such as `/dev/zero` must not be read for ever.
const FILE_LIMIT: u64 = 1 << 20;

/// Why a list of profiles cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// An entry is neither a built-in profile nor a path.
    #[error(
        "`{0}` is not a profile: use `cpu`, `gpu`, `minimal`, `nvidia`, or the path of a .toml file"
    )]
    UnknownName(String),
    /// A separator has nothing on one side.
    #[error("the list of profiles has an empty entry")]
    EmptyEntry,
    /// There are too many entries.
    #[error("the list of profiles has more than {DEVICE_LIMIT} devices")]
    TooManyDevices,
    /// A file cannot be read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    /// A file has a mistake.
    #[error("{}:{line}: {message}", .path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        message: String,
    },
}

/// A device of the list.
struct Entry<'a> {
    /// Whether a comma, or nothing, comes before it.
    opens_platform: bool,
    text: &'a str,
}

impl Profile {
    /// The profiles of each platform's devices. An empty list stands for the CPU.
    pub fn read_list(list: &str) -> Result<Vec<Vec<Profile>>, ProfileError> {
        let mut platforms: Vec<Vec<Profile>> = Vec::new();
        for Entry { opens_platform, text } in split(list)? {
            let profile = load(text)?;
            match platforms.last_mut() {
                Some(devices) if !opens_platform => devices.push(profile),
                _ => platforms.push(vec![profile]),
            }
        }
        Ok(platforms)
    }

    /// Checks a list, and spells it so that it means the same in any directory.
    pub fn anchor_list(list: &str) -> Result<String, ProfileError> {
        let mut anchored = String::new();
        for Entry { opens_platform, text } in split(list)? {
            load(text)?;
            if !anchored.is_empty() {
                anchored.push(SEPARATORS[usize::from(!opens_platform)]);
            }
            let path = path::absolute(text).ok().filter(|_| !is_built_in(text));
            anchored += path.as_deref().and_then(Path::to_str).unwrap_or(text);
        }
        Ok(anchored)
    }
}

fn split(list: &str) -> Result<Vec<Entry<'_>>, ProfileError> {
    let mut rest = if list.trim().is_empty() { "cpu" } else { list };
    let (mut entries, mut opens_platform) = (Vec::new(), true);
    while entries.len() < DEVICE_LIMIT {
        let (text, after) = rest.split_at(entry_end(rest));
        entries.push(Entry { opens_platform, text: text.trim() });
        if after.is_empty() {
            return Ok(entries);
        }
        (opens_platform, rest) = (after.starts_with(','), &after[1..]);
    }
    Err(ProfileError::TooManyDevices)
}

/// A path may have separators in it, and so runs on to one that follows `.toml`.
fn entry_end(text: &str) -> usize {
    let mut ends = text.match_indices(SEPARATORS).map(|(at, _)| at).chain([text.len()]).peekable();
    let first = ends.peek().copied().unwrap_or_default();
    let word = text[..first].trim();
    if word.is_empty() || is_built_in(word) {
        return first;
    }
    ends.find(|&end| text[..end].trim_end().to_ascii_lowercase().ends_with(".toml"))
        .unwrap_or(first)
}

fn is_built_in(text: &str) -> bool {
    BUILT_IN.iter().any(|name| name.eq_ignore_ascii_case(text))
}

fn load(text: &str) -> Result<Profile, ProfileError> {
    if let Some(profile) = file::built_in(text) {
        return Ok(profile);
    }
    if text.is_empty() {
        return Err(ProfileError::EmptyEntry);
    }
    if !text.contains(|c| c == '.' || path::is_separator(c)) {
        return Err(ProfileError::UnknownName(text.to_owned()));
    }
    let (path, mut bytes) = (Path::new(text), Vec::new());
    let read = File::open(path).and_then(|file| file.take(FILE_LIMIT + 1).read_to_end(&mut bytes));
    match read {
        Ok(size) if size as u64 <= FILE_LIMIT => {}
        Ok(_) => {
            return Err(ProfileError::Unreadable(path.into(), io::ErrorKind::FileTooLarge.into()));
        }
        Err(error) => return Err(ProfileError::Unreadable(path.into(), error)),
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    file::read(&bytes, &stem).map_err(|Fault { at, message }| {
        let line = 1 + bytes.iter().take(at).filter(|&&byte| byte == b'\n').count();
        ProfileError::Invalid { path: path.into(), line, message }
    })
}

#[cfg(test)]
mod tests {
    use super::{Profile, split};

    #[test]
    fn paths_may_hold_separators() {
        let entries = split("gpu + /c++/a,b.toml,cpu+my gpu.TOML").unwrap();
        let entries: Vec<_> = entries.iter().map(|it| (it.opens_platform, it.text)).collect();
        let expected =
            [(true, "gpu"), (false, "/c++/a,b.toml"), (true, "cpu"), (false, "my gpu.TOML")];
        assert_eq!(entries, expected);
    }

    #[test]
    fn lists_make_platforms_or_name_their_mistake() {
        let sizes =
            |list| Profile::read_list(list).unwrap().iter().map(Vec::len).collect::<Vec<_>>();
        assert_eq!([sizes("GPU+gpu,minimal"), sizes(" ")], [vec![2, 1], vec![1]]);
        let error = |list: &str| Profile::read_list(list).unwrap_err().to_string();
        assert!(error("gpu,tiny").starts_with("`tiny` is not a profile"));
        assert!(error("gpu,").contains("empty entry"));
        assert!(error("absent.toml").starts_with("cannot read absent.toml"));
        assert!(error(&["cpu"; 65].join("+")).contains("more than 64"));
    }
}
