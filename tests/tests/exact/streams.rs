//! Random streams. `TESSERA_STREAMS` sets how many each test plays, `TESSERA_SEED` the first seed
//! and `TESSERA_THREADS` the number of renderers.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use fastrand::Rng;
use tessera_tests::gpu::{assert_valid, gs};
use tessera_tests::random::*;
use tessera_tests::reference::Reference;
use tessera_vulkan::Gs;

/// Failures after which a campaign stops.
const MOST_FAILURES: usize = 8;

fn setting(name: &str, default: u64) -> u64 {
    let value = std::env::var(name).ok();
    value.map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

/// Runs `check` on the streams of the `quick` seeds, unless the environment names others. Each
/// thread has a `rig` of its own.
fn campaign<R>(
    quick: impl Iterator<Item = u64>,
    rig: impl Fn() -> R + Sync,
    check: impl Fn(&mut R, &Stream) -> Result<(), String> + Sync,
) {
    let first = setting("TESSERA_SEED", 0);
    let mut seeds: Vec<_> = match setting("TESSERA_STREAMS", 0) {
        0 => quick.map(|seed| first + seed).collect(),
        count => (first..first + count).collect(),
    };
    // A new rate takes new memory.
    seeds.sort_by_key(|&seed| rate_of(seed));
    let (next, failures, start) = (AtomicUsize::new(0), AtomicUsize::new(0), Instant::now());
    let work = || {
        let mut rig = rig();
        while failures.load(Relaxed) < MOST_FAILURES {
            let number = next.fetch_add(1, Relaxed);
            let Some(&seed) = seeds.get(number) else { return };
            if let Err(failure) = check(&mut rig, &Stream::new(seed)) {
                println!("{failure}");
                failures.fetch_add(1, Relaxed);
            }
            if (number + 1) % 250 == 0 {
                println!("{} of {} streams in {:.0?}", number + 1, seeds.len(), start.elapsed());
            }
        }
    };
    let threads = setting("TESSERA_THREADS", 1);
    thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
    assert_eq!(failures.into_inner(), 0, "streams failed");
    assert_valid();
    println!("{} streams from seed {first} passed", seeds.len());
}

#[test]
fn the_gpu_matches_the_reference() {
    campaign(0..ROUND * RATES.len() as u64, || Judge::new(gs(1)), Judge::check);
}

/// Every stream starts with a clear, so drawing something says little about the rest of it.
#[test]
fn most_of_a_stream_draws() {
    let mut reference = Reference::default();
    let draws_late = |seed: &u64| {
        let stream = Stream::new(*seed);
        let (first_half, second_half) = stream.split(stream.quadwords() / 2);
        reference.start(&options_at((1, 1)));
        reference.play(&first_half);
        let before = reference.pixels_drawn();
        reference.play(&second_half);
        reference.pixels_drawn() > before + 100
    };
    let busy = (0..3 * ROUND).filter(draws_late).count();
    assert!(busy >= 80, "only {busy} of 96 streams draw in their second half");
}

/// What the game can see of a stream: its readback and local memory.
fn outcome(gs: &mut Gs, mut fifo: Vec<u8>, steps: &[Step]) -> (Vec<u8>, Vec<u32>) {
    fifo.extend(gs.play(steps));
    (fifo, gs.memory().unwrap().to_vec())
}

fn same(actual: &(Vec<u8>, Vec<u32>), expected: &(Vec<u8>, Vec<u32>)) -> Result<(), String> {
    first_difference(&actual.1, &expected.1)?;
    if actual.0 == expected.0 { Ok(()) } else { Err("the readback differs".into()) }
}

#[test]
fn a_state_saved_at_any_quadword_continues_alike() {
    let rig = || (gs(1), gs(1), vec![0; Gs::STATE_BYTES]);
    campaign(0..2 * ROUND, rig, |(saver, loader, state), stream| {
        saver.start(&stream.options);
        let expected = outcome(saver, Vec::new(), &stream.steps);
        let quadword = Rng::with_seed(stream.seed).usize(..=stream.quadwords());
        let (before, after) = stream.split(quadword);
        saver.start(&stream.options);
        let fifo = saver.play(&before);
        saver.save_state(state).unwrap();
        // The loader still holds whatever the last stream left, and is at another rate.
        let options = saver.options().with("ssaa", "2x").and_then(|o| o.with("scale", "1x"));
        loader.configure(&options.unwrap());
        loader.load_state(state).unwrap();
        [("loaded", loader), ("saved", saver)].into_iter().try_for_each(|(what, gs)| {
            same(&outcome(gs, fifo.clone(), &after), &expected).map_err(|why| {
                format!("seed {}, {what} at quadword {quadword}: {why}", stream.seed)
            })
        })
    });
}

#[test]
fn no_rate_or_scale_changes_local_memory() {
    campaign(
        (0..6).map(|round| round * ROUND + ROUND - 1),
        || gs(1),
        |gs, stream| {
            let outcomes = RATES.map(|rate| {
                gs.start(&options_at(rate));
                (rate, outcome(gs, Vec::new(), &stream.steps))
            });
            outcomes.iter().try_for_each(|(rate, outcome)| {
                same(outcome, &outcomes[0].1)
                    .map_err(|why| format!("seed {} at {rate:?}: {why}", stream.seed))
            })
        },
    );
}
