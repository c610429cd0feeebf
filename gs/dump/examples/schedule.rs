//! Times the host's share of a frame with no GPU: `schedule SAMPLES DUMP...`.

use std::error::Error;
use std::time::{Duration, Instant};

use tessera_dump::{Dispatcher, Packet, Reader};
use tessera_model::sampling::Sampling;
use tessera_model::work::Discard;
use tessera_model::{Machine, Settings};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let samples = arguments.next().ok_or("usage: schedule SAMPLES DUMP...")?.parse()?;
    for path in arguments {
        let mut reader = Reader::open(path.as_ref())?;
        let start = reader.start().clone();
        // A transfer's path and data, or nothing for a vsync.
        let mut steps = Vec::new();
        while let Some(packet) = reader.next_packet()? {
            match packet {
                Packet::Transfer { path, data } => steps.push(Some((path, data.to_vec()))),
                Packet::Vsync => steps.push(None),
                _ => {}
            }
        }
        let settings = Settings { sampling: Sampling::new(samples, 1), ..Settings::default() };
        let mut machine = Machine::new(Discard::default(), settings);
        let (began, mut best) = (Instant::now(), Duration::MAX);
        while began.elapsed() < Duration::from_millis(300) {
            let lap = Instant::now();
            Dispatcher::new(&start).load(&start, false, &mut machine)?;
            for step in &steps {
                match step {
                    Some((path, data)) => machine.transfer(usize::from(*path), data),
                    None => machine.end_frame(),
                }
            }
            best = best.min(lap.elapsed());
        }
        let frames = steps.iter().filter(|step| step.is_none()).count().max(1);
        println!("{:8.1} µs a frame  {path}", best.as_secs_f64() * 1e6 / frames as f64);
    }
    Ok(())
}
