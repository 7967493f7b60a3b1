//! `ferrocl demo`

use std::env;
use std::io::Write;
use std::time::{Duration, Instant};

use crate::driver::{self, Driver, Library};
use crate::{Error, library, system};

const WIDTH: usize = 1536;
const HEIGHT: usize = 1152;
const SCALE: f32 = 1.0 / 512.0;
const LIMIT: u32 = 256;
const RUNS: usize = 5;

pub fn run(out: &mut impl Write) -> Result<(), Error> {
    let beside = env::current_exe().map(|command| command.with_file_name(system::LIBRARY));
    let library = beside.ok().filter(|path| path.exists()).map_or_else(library::unpack, Ok)?;
    let platforms = Library::open(&library)?.vendor_platforms()?;
    let platform = platforms.first().ok_or(driver::Error::NoDevice)?;
    let driver = Driver::new(platform)?;

    let start = Instant::now();
    let options = format!("-DSCALE={SCALE}f -DLIMIT={LIMIT}");
    let job = driver.job(include_str!("demo.cl"), &options, c"mandelbrot", [WIDTH, HEIGHT])?;
    job.run()?;
    let first = start.elapsed();
    let mut best = Duration::MAX;
    for _ in 0..RUNS {
        let start = Instant::now();
        job.run()?;
        best = best.min(start.elapsed());
    }
    let steps = job.results()?;

    let start = Instant::now();
    let wrong = steps.iter().enumerate().filter(|&(pixel, &got)| got != escape(pixel)).count();
    let host = start.elapsed();
    if wrong > 0 {
        return Err(Error::WrongResults(wrong));
    }

    draw(&steps, out)?;
    let rate = steps.iter().copied().map(f64::from).sum::<f64>() / best.as_secs_f64() / 1e9;
    let driver::Device { name, version, compute_units: units, .. } = &platform.devices()?[0];
    writeln!(out, "Driver   {}", library.display())?;
    writeln!(out, "Device   {name}, {units} compute units, {version}")?;
    writeln!(out, "Result   correct: all {WIDTH} x {HEIGHT} pixels equal the host's")?;
    writeln!(out, "Start    {first:.1?} from source to first result")?;
    writeln!(
        out,
        "Speed    {best:.1?} a run, {rate:.2} billion steps/s, {:.1}x a plain loop on one core",
        host.div_duration_f64(best)
    )?;
    Ok(())
}

/// What the kernel computes for a pixel.
fn escape(pixel: usize) -> u32 {
    let cx = (pixel % WIDTH) as f32 * SCALE - 2.25;
    let cy = (pixel / WIDTH) as f32 * SCALE - 1.125;
    let (mut x, mut y, mut step) = (0.0_f32, 0.0_f32, 0);
    while step < LIMIT && x * x + y * y <= 4.0 {
        (x, y, step) = (x * x - y * y + cx, 2.0 * x * y + cy, step + 1);
    }
    step
}

fn draw(steps: &[u32], out: &mut impl Write) -> std::io::Result<()> {
    const SHADES: &[u8] = b"   .:-+*#";
    for row in steps.chunks(WIDTH).step_by(64).skip(1) {
        let shade = |&count: &u32| char::from(SHADES[count.max(1).ilog2() as usize]);
        writeln!(out, "{}", row.iter().step_by(24).map(shade).collect::<String>().trim_end())?;
    }
    writeln!(out)
}
