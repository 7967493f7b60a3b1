//! The `//!` lines of a test.

use std::fs;
use std::path::{Path, PathBuf};

use ferrocl_abi::image::Image;
use ferrocl_abi::pipe::Header;
use ferrocl_compile::NdRange;

use super::values::{Element, Pattern, integer};

/// Channel orders, at their distance from `CL_R`.
const ORDERS: (u32, &str) = (
    0x10b0,
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx \
     sRGBA sBGRA",
);

/// Channel types, at their distance from `CL_SNORM_INT8`.
const CHANNEL_TYPES: (u32, &str) = (
    0x10d0,
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 \
     UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 \
     UNSIGNED_INT32 HALF_FLOAT FLOAT",
);

#[derive(Default)]
pub(super) struct Script {
    /// Where the files are that it names.
    folder: PathBuf,
    pub options: String,
    /// A program binary, in the place of the source.
    pub program: Option<Vec<u8>>,
    pub sub_group_size: Option<u16>,
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
}

/// A buffer or image.
pub(super) struct Buffer {
    name: String,
    element: Element,
    pub contents: Vec<u8>,
    /// The description of an image, but for its address.
    pub image: Option<Image>,
    unordered: bool,
    /// Whether it holds 3-vectors, and is compared with a peer that may overwrite their padding.
    padded: bool,
}

pub(super) enum Step {
    Run(Run),
    Expect(usize, Expected),
}

pub(super) struct Expected {
    values: Pattern,
    tolerance: u64,
}

pub(super) struct Run {
    pub kernel: String,
    pub args: Vec<Argument>,
    pub range: NdRange,
    pub prints: Vec<String>,
}

pub(super) enum Argument {
    /// A buffer, and the bytes from its start to where the argument points.
    Buffer(usize, u64),
    Null,
    Local(u64),
    Sampler(u32),
    Bytes(Vec<u8>),
    /// Its bytes, and the pointers that go into them: where each lies, its buffer, and its offset there.
    Struct(Vec<u8>, Vec<(usize, usize, u64)>),
}

/// The bytes of an [`Argument::Struct`], given where each buffer starts.
pub(super) fn struct_bytes(
    bytes: &[u8],
    pointers: &[(usize, usize, u64)],
    start: impl Fn(usize) -> u64,
) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for &(at, buffer, offset) in pointers {
        bytes[at..at + 8].copy_from_slice(&(start(buffer) + offset).to_le_bytes());
    }
    bytes
}

impl Run {
    /// One work-item, with no arguments.
    pub fn single(kernel: &str) -> Run {
        let range = NdRange { dims: 1, offset: [0; 3], global: [1; 3], local: None };
        Run { kernel: kernel.to_owned(), args: Vec::new(), range, prints: Vec::new() }
    }
}

impl Buffer {
    pub fn compare(&self, contents: &[u8], expected: &Expected) -> Result<(), String> {
        let pairs = self.element.decode(contents).zip(&expected.values).enumerate();
        let wrong = pairs.filter_map(|(index, (got, &wanted))| {
            let wanted =
                wanted.filter(|&bits| !self.element.matches(got, bits, expected.tolerance))?;
            let [got, wanted] = [got, wanted].map(|bits| self.element.show(bits));
            Some(format!("{}[{index}] is {got}, not {wanted}", self.name))
        });
        match &wrong.collect::<Vec<_>>()[..] {
            [] => Ok(()),
            wrong => {
                Err(format!("{} wrong: {}", wrong.len(), wrong[..wrong.len().min(4)].join("; ")))
            }
        }
    }

    pub fn compare_with_oracle(&self, contents: &[u8], oracle: &[u8]) -> Result<(), String> {
        if self.unordered {
            return Ok(());
        }
        let is_known = |at: usize| !(self.padded && at % 4 == 3);
        let values = self.element.decode(oracle).enumerate();
        let values = values.map(|(at, bits)| is_known(at).then_some(bits)).collect();
        self.compare(contents, &Expected { values, tolerance: 0 })
            .map_err(|problem| format!("differs from the interpreter: {problem}"))
    }
}

impl Script {
    pub fn parse(source: &str, folder: &Path) -> Result<Script, String> {
        let mut lines: Vec<(usize, String)> = Vec::new();
        for (index, line) in source.lines().enumerate() {
            let Some(line) = line.trim().strip_prefix("//!").map(str::trim) else { continue };
            match (line.strip_prefix("..."), lines.last_mut()) {
                (Some(more), Some((_, earlier))) => earlier.push_str(more),
                _ if line.is_empty() => {}
                _ => lines.push((index + 1, line.to_owned())),
            }
        }
        let mut script = Script { folder: folder.to_owned(), ..Script::default() };
        for (number, line) in lines {
            script.directive(&line).map_err(|problem| format!("line {number}: {problem}"))?;
        }
        Ok(script)
    }

    fn directive(&mut self, line: &str) -> Result<(), String> {
        let (keyword, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (head, values) = rest.split_once('=').unwrap_or((rest, "0"));
        let words: Vec<&str> = head.split_whitespace().collect();
        match (keyword, &words[..]) {
            ("options", _) => self.options += &format!(" {rest}"),
            ("program", &[file]) => self.program = Some(self.read(file)?),
            ("buffer" | "image", &[ref words @ .., "from", file]) => {
                self.directive(&format!("{keyword} {}", words.join(" ")))?;
                let contents = self.read(file)?;
                let buffer =
                    self.buffers.last_mut().filter(|it| it.contents.len() == contents.len());
                buffer.ok_or(format!("`{file}` has another size"))?.contents = contents;
            }
            ("buffer", &[name, shape]) => self.buffers.push(buffer(name, shape, values)?),
            ("image", &[name, shape, "size", size, "format", format]) => {
                let mut buffer = buffer(name, shape, values)?;
                buffer.image = Some(image(size, format, buffer.contents.len() as u64)?);
                self.buffers.push(buffer);
            }
            ("pipe", &[name, "packets", count, "size", size]) => {
                self.buffers.push(pipe(name, count, size)?);
            }
            ("sub-groups", &[size]) => {
                self.sub_group_size = Some(size.parse().map_err(|_| "bad size")?)
            }
            ("run", _) => self.steps.push(Step::Run(self.run(rest)?)),
            ("expect", &[name]) => self.expect(name, "0", values)?,
            ("expect", &[name, "within", tolerance]) => self.expect(name, tolerance, values)?,
            ("prints", _) => {
                let last = self.steps.iter_mut().rev().find_map(|step| match step {
                    Step::Run(run) => Some(run),
                    Step::Expect(..) => None,
                });
                last.ok_or("`prints` must follow a `run`")?.prints.push(rest.to_owned());
            }
            ("unordered", &[name]) => {
                let index = self.buffer(name)?;
                self.buffers[index].unordered = true;
            }
            ("padded", names) => {
                for name in names {
                    let index = self.buffer(name)?;
                    self.buffers[index].padded = super::peer::name().is_some();
                }
            }
            _ => return Err(format!("cannot read `{line}`")),
        }
        Ok(())
    }

    fn read(&self, file: &str) -> Result<Vec<u8>, String> {
        fs::read(self.folder.join(file)).map_err(|error| format!("{file}: {error}"))
    }

    fn buffer(&self, name: &str) -> Result<usize, String> {
        let index = self.buffers.iter().rposition(|buffer| buffer.name == name);
        index.ok_or_else(|| format!("there is no buffer `{name}`"))
    }

    fn expect(&mut self, name: &str, tolerance: &str, values: &str) -> Result<(), String> {
        let index = self.buffer(name)?;
        let Buffer { element, contents, .. } = &self.buffers[index];
        let values = element.parse(values, Some(contents.len() / element.size))?;
        self.steps.push(Step::Expect(index, Expected { values, tolerance: number(tolerance)? }));
        Ok(())
    }

    fn run(&self, text: &str) -> Result<Run, String> {
        let call =
            text.split_once('(').and_then(|(name, rest)| Some((name, rest.split_once(')')?)));
        let (kernel, (args, sizes)) = call.ok_or("expected `KERNEL(ARGS)`")?;
        let mut run = Run::single(kernel.trim());
        let args = args.split(',').map(str::trim).filter(|arg| !arg.is_empty());
        run.args = args.map(|arg| self.argument(arg)).collect::<Result<_, _>>()?;
        for pair in sizes.split_whitespace().collect::<Vec<_>>().chunks(2) {
            match *pair {
                ["global", size] => {
                    run.range.global = triple(size, 1)?;
                    run.range.dims = size.split(',').count() as u32;
                }
                ["local", size] => run.range.local = Some(triple(size, 1)?),
                ["offset", size] => run.range.offset = triple(size, 0)?,
                _ => return Err(format!("cannot read `{}`", pair.join(" "))),
            }
        }
        Ok(run)
    }

    fn argument(&self, text: &str) -> Result<Argument, String> {
        if let Some(parts) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            let (mut bytes, mut pointers) = (Vec::new(), Vec::new());
            for part in parts.split(';').map(str::trim) {
                match self.argument(part)? {
                    Argument::Bytes(own) => bytes.extend(own),
                    Argument::Buffer(buffer, offset) => {
                        pointers.push((bytes.len(), buffer, offset));
                        bytes.extend([0; 8]);
                    }
                    _ => return Err(format!("`{part}` is no part of a struct")),
                }
            }
            return Ok(Argument::Struct(bytes, pointers));
        }
        Ok(match text.split_once(' ') {
            None if text == "null" => Argument::Null,
            None => {
                let (name, offset) = text.split_once('+').unwrap_or((text, "0"));
                Argument::Buffer(self.buffer(name)?, number(offset)?)
            }
            Some(("local", size)) => Argument::Local(number(size)?),
            Some(("sampler", bits)) => Argument::Sampler(number(bits)? as u32),
            Some((element, values)) => {
                let element = Element::named(element)?;
                Argument::Bytes(element.encode(&element.parse(values, None)?))
            }
        })
    }
}

fn number(text: &str) -> Result<u64, String> {
    let number = integer(text.trim()).and_then(|number| number.try_into().ok());
    number.ok_or_else(|| format!("`{text}` is no number"))
}

fn triple(text: &str, default: u64) -> Result<[u64; 3], String> {
    let mut sizes = [default; 3];
    for (dim, size) in text.split(',').enumerate() {
        *sizes.get_mut(dim).ok_or("there are over three dimensions")? = number(size)?;
    }
    Ok(sizes)
}

fn buffer(name: &str, shape: &str, values: &str) -> Result<Buffer, String> {
    let shape = shape.strip_suffix(']').and_then(|shape| shape.split_once('['));
    let (element, count) = shape.ok_or("expected `TYPE[COUNT]`")?;
    let element = Element::named(element)?;
    let contents = element.encode(&element.parse(values, Some(number(count)? as usize))?);
    Ok(Buffer {
        name: name.to_owned(),
        element,
        contents,
        image: None,
        unordered: false,
        padded: false,
    })
}

/// An empty pipe. Where each packet lies in it depends on the order of work-items.
fn pipe(name: &str, count: &str, size: &str) -> Result<Buffer, String> {
    let number = |text: &str| text.parse().map_err(|_| format!("`{text}` is no number"));
    let header = Header::new(number(size)?, number(count)?);
    let mut pipe = buffer(name, &format!("uchar[{}]", header.pipe_size()), "0")?;
    pipe.contents[..size_of::<Header>()].copy_from_slice(&header.to_bytes());
    Ok(Buffer { unordered: true, ..pipe })
}

fn image(size: &str, format: &str, bytes: u64) -> Result<Image, String> {
    let [width, height, depth] = triple(size, 1)?;
    let (order, channel_type) = format.split_once(',').ok_or("expected `ORDER,TYPE`")?;
    let code = |(first, names): (u32, &str), name: &str| {
        let code = (first..).zip(names.split(' ')).find(|(_, known)| *known == name);
        let code = code.map(|(code, _)| code).or_else(|| number(name).ok()?.try_into().ok());
        code.ok_or_else(|| format!("`{name}` is no part of a format"))
    };
    Ok(Image {
        data: 0,
        row_pitch: bytes / (height * depth),
        slice_pitch: bytes / depth,
        width: width as u32,
        height: height as u32,
        depth: depth as u32,
        channel_order: code(ORDERS, order)?,
        channel_type: code(CHANNEL_TYPES, channel_type)?,
    })
}
