//! Saves a launch as a kernel test, in the form that `tests/README.md` describes.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ferrocl_abi::image::Image;

use super::copies::Copies;
use crate::{Arg, Kernel, NdRange};

/// Writes the test and the files that it names to a new folder, and gives the test's path.
pub(super) fn save(kernel: &Kernel, range: &NdRange, copies: &Copies) -> io::Result<PathBuf> {
    const LONGEST_NAME: usize = 40;
    let parent = kernel.program.settings.verify_folder.unwrap_or(Path::new("."));
    fs::create_dir_all(parent)?;
    let name = kernel.name().chars().filter(|&it| it.is_ascii_alphanumeric() || it == '_');
    let prefix: String = name.take(LONGEST_NAME).chain(['-']).collect();
    let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?;
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes);

    let mut script = format!("//! sub-groups {}\n", kernel.sub_group_size());
    let mut line = |text: String| writeln!(script, "//! {text}").map_err(io::Error::other);
    let (mut words, mut is_saved) = (Vec::new(), vec![false; copies.pieces.len()]);
    let numbers =
        |bytes: &[u8]| bytes.iter().fold("uchar".to_owned(), |all, it| format!("{all} {it}"));
    for (position, (arg, places)) in copies.args().iter().zip(&copies.places).enumerate() {
        let type_name = &kernel.signature().args[position].type_name;
        let mut pointer = |(piece, offset): (usize, usize)| {
            let bytes = &copies.pieces[piece].original;
            if !std::mem::replace(&mut is_saved[piece], true) {
                write(&format!("memory{piece}.bin"), bytes)?;
                let shape = shape(type_name, bytes.len());
                line(format!("buffer memory{piece} {shape} from memory{piece}.bin"))?;
            }
            io::Result::Ok(format!("memory{piece}+{offset}"))
        };
        words.push(match (arg, places.first().copied()) {
            (Arg::Struct(bytes, members), _) => {
                let (mut parts, mut done) = (Vec::new(), 0);
                for (member, &place) in members.iter().zip(places) {
                    let start = member.offset as usize;
                    parts.extend((done < start).then(|| numbers(&bytes[done..start])));
                    parts.push(pointer(place)?);
                    done = start + size_of::<u64>();
                }
                parts.extend((done < bytes.len()).then(|| numbers(&bytes[done..])));
                format!("{{{}}}", parts.join("; "))
            }
            (Arg::Image(image), Some((piece, offset))) => {
                let bytes = slices(image, &copies.pieces[piece].original[offset..]);
                let Image { width, height, depth, channel_order, channel_type, .. } = image;
                write(&format!("image{position}.bin"), &bytes)?;
                line(format!(
                    "image image{position} uchar[{}] size {width},{height},{depth} \
                     format {channel_order:#x},{channel_type:#x} from image{position}.bin",
                    bytes.len()
                ))?;
                format!("image{position}")
            }
            (_, Some(place)) => pointer(place)?,
            (Arg::Bytes(bytes), _) => numbers(bytes),
            (Arg::Local(size), _) => format!("local {size}"),
            (Arg::Sampler(bits), _) => format!("sampler {bits}"),
            (Arg::Memory { .. } | Arg::Image(_), None) => "null".to_owned(),
        });
    }
    let sizes = |all: [u64; 3]| all.map(|size| size.to_string())[..range.dims as usize].join(",");
    let local = range.local.map_or(String::new(), |local| format!(" local {}", sizes(local)));
    let (global, offset) = (sizes(range.global), sizes(range.offset));
    line(format!(
        "run {}({}) global {global}{local} offset {offset}",
        kernel.name(),
        words.join(", ")
    ))?;

    let binary = &kernel.program.binary;
    let source = match binary.units() {
        [unit] if let Some((preprocessed, _)) = unit.texts() => {
            line(format!("options -w {}", unit.options.replace(['\n', '\r'], " ")))?;
            preprocessed
        }
        _ => {
            write("program.bin", binary.to_bytes())?;
            line("program program.bin".to_owned())?;
            &[]
        }
    };
    write("test.cl", &[script.as_bytes(), source].concat())?;
    Ok(folder.keep().join("test.cl"))
}

/// The element type and count of a buffer. Floats are compared as such, so that any NaN equals any.
fn shape(type_name: &str, bytes: usize) -> String {
    let mut floats = [("half", 2), ("float", 4), ("double", 8)].into_iter();
    let float = floats.find(|&(name, size)| type_name.contains(name) && bytes.is_multiple_of(size));
    let (name, size) = float.unwrap_or(("uchar", 1));
    format!("{name}[{}]", bytes / size)
}

/// An image's slices, with nothing between them.
fn slices(image: &Image, data: &[u8]) -> Vec<u8> {
    let size = (image.row_pitch * u64::from(image.height)) as usize;
    let starts = (0..u64::from(image.depth)).map(|slice| (slice * image.slice_pitch) as usize);
    starts.flat_map(|start| &data[start..start + size]).copied().collect()
}
