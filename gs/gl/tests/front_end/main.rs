//! The front end without a GS: its geometry is read back from the packets.

mod errors;
mod formats;
mod geometry;
mod tour;

use tessera_gl::{Gl, script};

fn run(gl: &mut impl Gl, script: &str) {
    script.lines().for_each(|line| script::parse(line, gl).unwrap());
}

/// Runs a property on seeds from 0; `TESSERA_GL_SEEDS` multiplies their number.
fn for_seeds(count: u64, property: impl Fn(&mut fastrand::Rng, u64)) {
    let times = std::env::var("TESSERA_GL_SEEDS").map_or(1, |times| times.parse().unwrap());
    (0..count * times).for_each(|seed| property(&mut fastrand::Rng::with_seed(seed), seed));
}
