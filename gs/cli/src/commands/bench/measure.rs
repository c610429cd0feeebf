//! The method: loops back to back, with the GPU never drained between them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tessera_model::options::Options;
use tessera_vulkan::gpu::RING;
use tessera_vulkan::{Device, Gs, Stage};

use super::loaded::Loaded;
use crate::terminal;

const WARM_UP: Duration = Duration::from_millis(100);
const WARM_UP_LAPS: usize = 3;
const LEAST_LAPS: usize = 5;
const MIB: f64 = (1 << 20) as f64;

/// Results by their keys in `--json`.
pub type Figures = Vec<(String, f64)>;

fn figures<const N: usize>(figures: [(&str, f64); N]) -> Figures {
    figures.map(|(key, figure)| (key.into(), figure)).into()
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn median(laps: &[Lap], figure: fn(&Lap) -> f64) -> f64 {
    let mut figures: Vec<_> = laps.iter().map(figure).collect();
    figures.sort_by(f64::total_cmp);
    (figures[figures.len() / 2] + figures[(figures.len() - 1) / 2]) / 2.0
}

/// Times for a frame of one lap.
struct Lap {
    wall_ms: f64,
    cpu_ms: f64,
}

/// A renderer that has played its dump once.
struct Run<'a> {
    gs: Gs,
    dump: &'a mut Loaded,
    /// Loops in a lap: enough that no lap can pass without the GPU holding it back.
    loops: u64,
    first_frame: Duration,
}

impl<'a> Run<'a> {
    fn new(device: &Arc<Device>, options: &Options, dump: &'a mut Loaded) -> Result<Self> {
        device.reset_peak_bytes();
        let began = Instant::now();
        let mut gs = Gs::new(device.clone(), options)?;
        ensure!(
            gs.sampling() == options.sampling(),
            "there is not enough GPU memory for this rate"
        );
        let mut first_frame = None;
        dump.play(&mut gs, true, |gs| {
            if first_frame.is_none() {
                gs.wait_idle()?;
                first_frame = Some(began.elapsed());
            }
            Ok(())
        })?;
        let loops = (RING as u64).div_ceil(dump.frames);
        Ok(Self { gs, dump, loops, first_frame: first_frame.unwrap_or_default() })
    }

    fn lap_frames(&self) -> u64 {
        self.loops * self.dump.frames
    }

    fn lap(&mut self) -> Result<Lap> {
        let (before, began) = (self.gs.stats(), Instant::now());
        for _ in 0..self.loops {
            self.dump.play(&mut self.gs, false, |_| Ok(()))?;
        }
        let (wall, after) = (began.elapsed(), self.gs.stats());
        let cpu = wall.saturating_sub(after.waited - before.waited);
        let each = |time| milliseconds(time) / self.lap_frames() as f64;
        Ok(Lap { wall_ms: each(wall), cpu_ms: each(cpu) })
    }

    /// At least `count` laps, for at least `time`.
    fn laps(&mut self, count: usize, time: Duration) -> Result<Vec<Lap>> {
        let (mut laps, began) = (Vec::new(), Instant::now());
        while laps.len() < count || began.elapsed() < time {
            laps.push(self.lap()?);
        }
        Ok(laps)
    }
}

pub fn speed(
    device: &Arc<Device>,
    options: &Options,
    dump: &mut Loaded,
    time: Duration,
) -> Result<Figures> {
    let mut run = Run::new(device, options, dump)?;
    let least = |laps| if time.is_zero() { 1 } else { laps };
    run.laps(least(WARM_UP_LAPS), WARM_UP.min(time))?;

    let (before, began) = (run.gs.stats(), Instant::now());
    let laps = run.laps(least(LEAST_LAPS), time)?;
    run.gs.wait_idle()?;
    let (elapsed, after) = (began.elapsed(), run.gs.stats());
    let frames = laps.len() as f64 * run.lap_frames() as f64;
    let device_mib = device.peak_bytes() as f64 / MIB;

    // Timestamps cost time, so they have a pass of their own.
    run.gs.set_profiling(true)?;
    let profiled = run.laps(least(2), time / 3)?.len() as f64 * run.lap_frames() as f64;
    run.gs.wait_idle()?;
    let stages = run.gs.stats().stages.map(|time| milliseconds(time) / profiled);

    let mut figures = figures([
        ("wall_ms", median(&laps, |lap| lap.wall_ms)),
        ("cpu_ms", median(&laps, |lap| lap.cpu_ms)),
        ("gpu_ms", stages.iter().sum()),
        ("shading_ms", stages[Stage::Shading as usize]),
        ("dispatches", (after.dispatches - before.dispatches) as f64 / frames),
        ("barriers", (after.barriers - before.barriers) as f64 / frames),
        ("device_mib", device_mib),
        ("first_frame_ms", milliseconds(run.first_frame)),
        ("wall_mean_ms", milliseconds(elapsed) / frames),
        ("submissions", (after.submissions - before.submissions) as f64 / frames),
    ]);
    for stage in Stage::ALL.into_iter().filter(|&stage| stage != Stage::Shading) {
        figures.push((format!("{}_ms", stage.name().to_string_lossy()), stages[stage as usize]));
    }
    Ok(figures)
}

/// Compares the second tenth of `frames` frames with the last.
pub fn soak(
    device: &Arc<Device>,
    options: &Options,
    dump: &mut Loaded,
    frames: u64,
) -> Result<Figures> {
    let mut run = Run::new(device, options, dump)?;
    let count = frames.div_ceil(10).div_ceil(run.lap_frames()).max(1);
    let progress =
        terminal::progress("soak", "frames", Some(count.saturating_mul(10 * run.lap_frames())));
    let mut tenths = Vec::new();
    for _ in 0..10 {
        let lap = |_| run.lap().inspect(|_| progress.inc(run.lap_frames()));
        let laps = (0..count).map(lap).collect::<Result<Vec<_>>>()?;
        let resident =
            memory_stats::memory_stats().map_or(f64::NAN, |stats| stats.physical_mem as f64);
        tenths.push([
            median(&laps, |lap| lap.wall_ms),
            resident / MIB,
            device.allocated_bytes() as f64 / MIB,
        ]);
    }
    run.gs.wait_idle()?;
    let (early, late) = (tenths[1], tenths[9]);
    Ok(figures([
        ("frames", progress.position() as f64),
        ("early_wall_ms", early[0]),
        ("late_wall_ms", late[0]),
        ("early_resident_mib", early[1]),
        ("late_resident_mib", late[1]),
        ("early_device_mib", early[2]),
        ("late_device_mib", late[2]),
    ]))
}
