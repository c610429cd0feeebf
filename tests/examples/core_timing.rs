//! Times `retro_run` and save states in the mock frontend: `core_timing [DUMP]`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use tessera_tests::mock::{Capabilities, Frontend, state};

const ROUNDS: usize = 200;

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn report(what: &str, mut round: impl FnMut() -> Duration) {
    let mut times = [(); ROUNDS].map(|()| round());
    times.sort();
    println!("{:9.4} ms  {what}", times[ROUNDS / 2].as_secs_f64() * 1e3);
}

fn main() {
    let content = std::env::args_os().nth(1).map(PathBuf::from);
    let mut frontend = Frontend::new(Capabilities::default());
    assert!(frontend.load(content.as_deref()), "{}", frontend.take_messages());
    println!("median of {ROUNDS}");
    // With no context nothing is drawn, which leaves input, options, sound and the callbacks.
    report("retro_run, less the GS", || timed(|| drop(frontend.run())));

    frontend.create_context();
    state().skipping = true;
    report("retro_run, back to back", || timed(|| drop(frontend.run())));
    let mut saved = vec![0; frontend.state_bytes()];
    report("retro_serialize, straight after a frame", || {
        frontend.run();
        timed(|| assert!(frontend.save_state_into(&mut saved)))
    });
    state().skipping = false;
    report("retro_serialize, once the frame has been shown", || {
        frontend.run();
        frontend.picture();
        timed(|| assert!(frontend.save_state_into(&mut saved)))
    });
    report("retro_unserialize", || timed(|| assert!(frontend.load_state(&saved))));
}
