//! FIFOs and growing files.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use tessera_dump::Live;

use super::*;

fn fifo(folder: &Path) -> PathBuf {
    let path = folder.join("live");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    path
}

fn writer(path: &Path) -> File {
    File::options().append(true).open(path).unwrap()
}

/// Plays until `done`, and returns the calls and the errors.
fn follow(live: &mut Live, done: impl Fn(&Live, &[Call]) -> bool) -> (Vec<Call>, Vec<String>) {
    let (mut notes, mut errors, began) = (Notes::default(), Vec::new(), Instant::now());
    while !done(live, &notes.calls) {
        assert!(began.elapsed() < Duration::from_secs(60), "the stream has stalled");
        match live.next_frame(&mut notes, |_| {}) {
            Ok(true) => notes.calls.push(Call::Vsync(Box::new(*live.privileged()))),
            Ok(false) => thread::sleep(Duration::from_millis(1)),
            Err(error) => errors.push(error.to_string()),
        }
    }
    (notes.calls, errors)
}

fn writer_left(live: &Live, calls: &[Call]) -> bool {
    !calls.is_empty() && !live.is_connected()
}

#[test]
fn writer_after_writer_is_played_whatever_the_pieces_and_however_each_ends() {
    let folder = tempfile::tempdir().unwrap();
    let path = fifo(folder.path());
    assert!(Live::is_stream(&path));
    let mut live = Live::open(&path).unwrap();
    assert!(!live.next_frame(&mut Notes::default(), |_| {}).unwrap());

    let stream = raw(6, 50_000);
    let compressed = zstd::encode_all(&dump(3, 160)[..], 1).unwrap();
    for bytes in [&stream[..], &stream[..stream.len() - 20_000], &compressed, &stream] {
        let played = thread::scope(|scope| {
            scope.spawn(|| {
                let (mut rng, mut rest) = (fastrand::Rng::with_seed(1), bytes);
                let mut file = writer(&path);
                while !rest.is_empty() {
                    let most = rest.len().min(1 << rng.u32(..17));
                    file.write_all(rest.split_off(..rng.usize(1..=most)).unwrap()).unwrap();
                }
            });
            follow(&mut live, writer_left)
        });
        assert!(played == (calls(bytes), Vec::new()));
    }
}

#[test]
fn a_writer_of_nonsense_is_reported_and_lives() {
    let folder = tempfile::tempdir().unwrap();
    let path = fifo(folder.path());
    let mut live = Live::open(&path).unwrap();
    writer(&path).write_all(&vec![9; 1 << 20]).unwrap();
    let (_, errors) = follow(&mut live, writer_left);
    assert_eq!(errors, ["the packets are damaged: there is no packet type 9"]);
}

#[test]
fn a_fast_writer_waits_for_the_caller() {
    let folder = tempfile::tempdir().unwrap();
    let path = fifo(folder.path());
    let live = Live::open(&path).unwrap();
    let written = Arc::new(AtomicUsize::new(0));
    let count = written.clone();
    let mut file = writer(&path);
    let fast = thread::spawn(move || {
        while file.write_all(&raw(1, 100_000)).is_ok() {
            count.fetch_add(1, Ordering::Relaxed);
        }
    });
    thread::sleep(Duration::from_millis(300));
    assert!(written.load(Ordering::Relaxed) <= 5);
    drop(live);
    fast.join().unwrap();
}

#[test]
fn a_file_is_followed_as_it_grows_and_when_it_is_written_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.gsstream");
    let (first, second) = (raw(4, 1600), raw(2, 16));
    fs::write(&path, &first[..first.len() / 2 + 100]).unwrap();
    let mut live = Live::open(&path).unwrap();
    let mut played = follow(&mut live, |_, calls| calls.len() == 7).0;
    writer(&path).write_all(&first[first.len() / 2 + 100..]).unwrap();
    played.extend(follow(&mut live, |_, calls| calls.len() == 6).0);
    assert_eq!(played, calls(&first));
    fs::write(&path, &second).unwrap();
    assert_eq!(follow(&mut live, |_, calls| calls.len() == 7).0, calls(&second));
}

#[test]
fn a_writer_that_dies_in_its_header_costs_the_next_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = fifo(folder.path());
    let mut live = Live::open(&path).unwrap();
    writer(&path).write_all(&dump(1, 16)[..1000]).unwrap();
    while live.next_frame(&mut Notes::default(), |_| {}).is_ok() {
        thread::sleep(Duration::from_millis(1));
    }
    writer(&path).write_all(&raw(2, 16)).unwrap();
    assert_eq!(follow(&mut live, writer_left), (calls(&raw(2, 16)), Vec::new()));
}
