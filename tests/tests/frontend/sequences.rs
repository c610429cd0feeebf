//! Random lifecycles, whose every frame must equal that of an undisturbed run.
//!
//! `TESSERA_SEQUENCES` sets how many are run, and `TESSERA_FIRST_SEQUENCE` the first seed.

use std::env;
use std::path::PathBuf;

use fastrand::Rng;
use tessera_tests::mock::{Capabilities, Frontend, driver, state};

use crate::scene::{RATES, Rate, SHORT};

const STEPS: usize = 24;

/// Frames of the dump. There is more than one only while a fault or a skipped frame leaves doubt.
type Frames = Vec<usize>;

fn advance(frames: &Frames) -> Frames {
    frames.iter().map(|frame| (frame + 1) % SHORT.frames).collect()
}

/// The frontend, with what the core should be doing.
struct Player {
    frontend: Frontend,
    dump: PathBuf,
    random: Rng,
    rate: Rate,
    next: Frames,
    /// States, each with the frame that follows it.
    saved: Vec<(Vec<u8>, Frames)>,
    /// The injected faults that came before this context.
    forgiven: u32,
    frames_checked: u32,
}

impl Player {
    fn faulted(&self) -> bool {
        driver().injected != self.forgiven
    }

    fn create_context(&mut self) {
        self.forgiven = driver().injected;
        self.frontend.create_context();
    }

    /// The dump starts again when local memory is lost, which only a fault may cause.
    fn follow_restart(&mut self) {
        if self.frontend.take_messages().contains("lost with the GPU") {
            assert_ne!(driver().injected, 0);
            self.next = vec![0];
        }
    }

    fn run(&mut self) {
        let (had_context, injected) = (self.frontend.has_context(), driver().injected);
        let drew = self.frontend.run().new_frames == 1;
        self.follow_restart();
        if !drew {
            assert!(!had_context || self.faulted(), "no frame, and no reason");
            // The frame may have been drawn before its scanout failed.
            if driver().injected != injected {
                self.next.extend(advance(&self.next));
            }
            return;
        }
        if let Some(picture) = self.frontend.picture().filter(|_| !state().skipping) {
            // Only a shortage of memory allows a lower rate.
            let mut rates = self.rate.and_below().take(if self.faulted() { usize::MAX } else { 1 });
            let found = rates.find_map(|rate| SHORT.find(rate, &picture));
            let (expected, rate) = (&self.next, self.rate);
            let right = found.filter(|frame| expected.contains(frame));
            self.next =
                vec![right.unwrap_or_else(|| panic!("{found:?}, not {expected:?} at {rate:?}"))];
            self.frames_checked += 1;
        }
        self.next = advance(&self.next);
    }

    fn save(&mut self) {
        let saved = self.frontend.save_state();
        self.follow_restart();
        assert!(saved.is_some() || self.faulted());
        self.saved.extend(saved.map(|state| (state, self.next.clone())));
    }

    fn step(&mut self) {
        let choice = self.random.u32(..100);
        let has_context = self.frontend.has_context();
        // A failing test prints the steps that led there.
        print!("{choice} ");
        match choice {
            0..30 if !has_context => self.create_context(),
            0..36 => self.run(),
            36..42 => {
                state().skipping = true;
                (0..self.random.u32(1..6)).for_each(|_| self.run());
                state().skipping = false;
            }
            42..48 => self.frontend.repeat(),
            48..53 if has_context => {
                self.frontend.destroy_context();
                if self.random.u32(..3) != 0 {
                    self.create_context();
                }
            }
            48..62 => self.save(),
            62..72 => {
                let Some((state, next)) = self.random.choice(&self.saved) else { return };
                assert!(self.frontend.load_state(state));
                self.next = next.clone();
            }
            72..76 => {
                let Some((state, _)) = self.random.choice(&self.saved) else { return };
                let mut state = state.clone();
                let reach = if self.random.bool() { 64 } else { state.len() };
                let at = self.random.usize(..reach);
                state[at] ^= 1 << self.random.u32(..8);
                // At power-on the GS's part is unused.
                let unused = at >= 48 && state[32..40] == [0; 8];
                assert!(unused || !self.frontend.load_state(&state), "damage at {at}");
            }
            76..84 => {
                self.rate = self.random.choice(RATES).unwrap();
                self.rate.choose(&mut self.frontend);
            }
            84..87 => {
                self.frontend.reset();
                self.next = vec![0];
            }
            87..89 => {
                self.frontend.unload(self.random.bool());
                assert!(self.frontend.load(Some(&self.dump)));
                self.next = vec![0];
            }
            89..95 => {
                let range = [4, 12, 100][self.random.usize(..3)];
                driver().faults.allocations_left = Some(self.random.u32(..range));
            }
            95..97 => driver().faults.memory_budget = Some(self.random.u64(32..200) << 20),
            _ => driver().faults.submissions_left = Some(self.random.u32(..6)),
        }
    }
}

/// Returns the frames compared and the faults injected.
fn sequence(seed: u64) -> [u32; 2] {
    let mut random = Rng::with_seed(seed);
    let capabilities = Capabilities {
        negotiation: 1 + seed as u32 % 2,
        options: random.u32(0..3),
        recent: random.bool(),
        offers_gpu: random.bool(),
        resets_on_av_info: random.u32(..8) == 0,
        ..Capabilities::default()
    };
    print!("\nsequence {seed}, {capabilities:?}: ");
    let mut frontend = Frontend::new(capabilities);
    let (dump, rate) = (SHORT.write(&frontend.path("scene.gs.zst")), random.choice(RATES).unwrap());
    rate.choose(&mut frontend);
    assert!(frontend.load(Some(&dump)));
    let (next, saved) = (vec![0], Vec::new());
    let mut player =
        Player { frontend, dump, random, rate, next, saved, forgiven: 0, frames_checked: 0 };
    (0..STEPS).for_each(|_| player.step());

    // Whatever went wrong, a new context must mend it.
    driver().faults = Default::default();
    if player.faulted() && player.frontend.has_context() {
        player.frontend.destroy_context();
    }
    if !player.frontend.has_context() {
        player.create_context();
    }
    let before = player.frames_checked;
    (0..3).for_each(|_| player.run());
    assert!(player.frames_checked > before);
    player.frontend.unload(player.random.bool());
    [player.frames_checked, driver().injected]
}

#[test]
fn random_lifecycles_with_faults_match_an_undisturbed_run() {
    let number = |key, default| env::var(key).map_or(default, |text| text.parse().unwrap());
    let (first, count) = (number("TESSERA_FIRST_SEQUENCE", 0), number("TESSERA_SEQUENCES", 24));
    let totals = (first..first + count).map(sequence);
    let [frames, faults] = totals.fold([0; 2], |[a, b], [c, d]| [a + c, b + d]);
    println!("\n{count} sequences: {frames} frames compared, {faults} faults injected");
    assert!(faults > 0 || count < 8);
}
