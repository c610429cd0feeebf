//! Nonsense on the GPU: no stream may fail, hang, reach out of bounds or use unbounded memory.
//!
//! `TESSERA_GARBAGE=1000` sets the number of streams and `TESSERA_SEED` the first.

use std::time::{Duration, Instant};

use fastrand::Rng;
use tessera_model::gif::Tag;
use tessera_model::options::{Options, TABLE};
use tessera_model::privileged::Privileged;
use tessera_model::reg;
use tessera_tests::gpu::{assert_valid, device, gs};
use tessera_vulkan::Gs;

/// Past this, a stream of a campaign counts as a hang. The quick set, which shares a CPU driver
/// with other tests, is not timed.
const DEADLINE: Duration = Duration::from_secs(10);
const MEMORY_BYTES: u64 = 2 << 30;

/// Random bits, often mostly clear or mostly set, since extremes are where faults lie.
fn bits(rng: &mut Rng) -> u64 {
    let [a, b, c] = [(); 3].map(|()| rng.u64(..));
    [a, a, a & b, a & b & c, a | b | c, 0, u64::MAX][rng.usize(..7)]
}

fn bytes(rng: &mut Rng, count: usize) -> Vec<u8> {
    std::iter::repeat_with(|| bits(rng).to_le_bytes()).flatten().take(count).collect()
}

/// Plays the stream of `seed`, and returns the bytes that it read back.
fn play(gs: &mut Gs, seed: u64) -> Vec<u8> {
    let rng = &mut Rng::with_seed(seed);
    let named: Vec<u8> = (0..0x80).filter(|&address| reg::name(address).is_some()).collect();
    let mut fifo = Vec::new();
    gs.reset(true);
    // Random scissors and offsets would leave most primitives undrawn.
    gs.write_register(reg::SCISSOR_1, bits(rng) & 0x07FF_0000_07FF_0000 | 0xFF_0000_00FF_0000);
    for _ in 0..rng.u32(50..250) {
        match rng.u32(..100) {
            0..45 => gs.write_register(named[rng.usize(..named.len())], bits(rng)),
            45..50 => gs.write_register(reg::PRIM, rng.u64(..) & !0x200),
            50..75 => gs.write_register(reg::XYZ2, bits(rng) & !0xC000_C000),
            75..80 => gs.write_register(rng.u8(..), bits(rng)),
            80..90 => {
                // A tag short enough for another to follow, and whatever comes after it.
                let tag = Tag::from_bits(rng.u64(..)).with_nloop(rng.u32(..4));
                let length = rng.usize(..400);
                let data = [&tag.into_bits().to_le_bytes()[..], &bytes(rng, length)].concat();
                gs.transfer(rng.usize(..4), &data);
            }
            90..95 => {
                let length = 1 << rng.u32(..18);
                gs.write_image(&bytes(rng, length));
            }
            95..99 => {
                let mut data = vec![0; rng.usize(..5000)];
                gs.read_fifo(&mut data).unwrap();
                fifo.extend(data);
            }
            _ => {
                let privileged = bytemuck::pod_read_unaligned(&bytes(rng, size_of::<Privileged>()));
                gs.vsync(&privileged).unwrap();
            }
        }
    }
    fifo
}

#[test]
fn garbage_streams_end_in_time_and_alike_at_any_rate() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let first: u64 = number("TESSERA_SEED", 0);
    let (mut native, mut other) = (gs(1), gs(4));
    let (mut slowest, mut drew) = (Duration::ZERO, 0);
    let count = number("TESSERA_GARBAGE", 12);
    let deadline = std::env::var_os("TESSERA_GARBAGE").map_or(Duration::MAX, |_| DEADLINE);
    for seed in first..first + count {
        let mut rng = Rng::with_seed(seed);
        let mut options = Options::default();
        for option in TABLE.iter().filter(|option| option.category.key != "changes") {
            options.set(option.key, option.values[rng.usize(..option.values.len())].name).unwrap();
        }
        other.set_options(&options).unwrap();
        let [a, b] = [&mut native, &mut other].map(|gs| {
            let began = Instant::now();
            let result = (play(gs, seed), gs.memory().unwrap().to_vec());
            slowest = slowest.max(began.elapsed());
            assert!(slowest < deadline, "seed {seed} took {slowest:?} with {:?}", gs.options());
            result
        });
        assert!(a == b, "seed {seed} ends differently with {options:?}");
        drew += u64::from(a.1.iter().any(|&word| word != 0));
    }
    let device = device().peak_bytes();
    let resident = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64);
    println!(
        "{count} streams, of which {drew} changed memory; the slowest took {slowest:.2?}; \
         {} MiB on the device at most, {} MiB resident",
        device >> 20,
        resident >> 20
    );
    assert!(2 * drew >= count && device.max(resident) < MEMORY_BYTES);
    assert_valid();
}
