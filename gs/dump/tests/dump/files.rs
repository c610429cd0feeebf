//! Containers, damage, limits and positions.

use std::fs;
use std::io::Write;

use tessera_model::work::Discard;
use tessera_model::{Machine, Settings};

use super::*;

fn refusal(bytes: &[u8]) -> String {
    match Reader::new(Cursor::new(bytes.to_vec()), false) {
        Ok(reader) => play(&mut Player::new(reader)).unwrap_err().to_string(),
        Err(error) => error.to_string(),
    }
}

fn frames(calls: &[Call]) -> usize {
    calls.iter().filter(|call| matches!(call, Call::Vsync(_))).count()
}

#[test]
fn a_dump_plays_what_was_written() {
    let calls = calls(&dump(2, 32));
    assert_eq!(calls[0], Call::Load { first_word: Some(0xC0FFEE) });
    assert!(matches!(&calls[4], Call::Transfer(3, data) if data.len() == 32));
    assert_eq!(calls[5..], [Call::Read(32), Call::Vsync(Box::new(privileged(1)))]);
}

#[test]
fn every_container_plays_alike_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let plain = dump(3, 4096);
    let (head, tail) = plain.split_at(plain.len() - 5000);
    let xz = |part| liblzma::encode_all(part, 0).unwrap();
    let zst = |part| zstd::encode_all(part, 1).unwrap();
    let mut identities = Vec::new();
    for (name, bytes) in [
        ("a.gs", plain.clone()),
        ("Two Words.GS.XZ", [xz(head), xz(tail)].concat()),
        ("ゲーム.Gs.ZsT", [zst(head), zst(tail)].concat()),
        ("renamed.gs", zst(&plain)),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let mut player = Player::open_looping(&path).unwrap();
        assert_eq!(play(&mut player).unwrap(), calls(&plain), "{name}");
        assert!(!player.is_cut_short());
        identities.push(player.identity().unwrap());
    }
    identities.dedup();
    assert_eq!(identities.len(), 1);
    let other = folder.path().join("other.gs");
    fs::write(&other, dump(4, 4096)).unwrap();
    assert_ne!(Player::open_looping(&other).unwrap().identity(), Some(identities[0]));
}

#[test]
fn only_a_stream_may_lack_a_header() {
    let folder = tempfile::tempdir().unwrap();
    for (name, plays) in [("a.GSStream", true), ("a.gsstream.zst", true), ("a.gs", false)] {
        let path = folder.path().join(name);
        fs::write(&path, raw(2, 64)).unwrap();
        match Player::open(&path) {
            Ok(mut player) => assert!(plays && frames(&play(&mut player).unwrap()) == 2),
            Err(error) => assert!(!plays && matches!(error, Error::NotADump)),
        }
    }
}

#[test]
fn a_dump_cut_short_plays_its_whole_frames() {
    let plain = dump(4, 300_000 / 16 * 16);
    // More than one Zstandard block of the last frame is left.
    let cut = |bytes: &[u8]| bytes[..bytes.len() - 100_000].to_vec();
    let zst = zstd::encode_all(&plain[..], 1).unwrap();
    let xz = liblzma::encode_all(&plain[..], 0).unwrap();
    for bytes in [cut(&plain), cut(&zst), cut(&xz)] {
        let mut player = open(&bytes).unwrap();
        assert_eq!(frames(&play(&mut player).unwrap()), 3);
        assert!(player.is_cut_short());
    }
}

#[test]
fn damage_is_refused_by_its_cause() {
    let good = dump(0, 0);
    let patched = |at: usize, word: u32| {
        let mut bytes = good.clone();
        bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
        bytes
    };
    let followed_by = |packet: &[u8]| [&good, packet].concat();
    let mut zst = zstd::Encoder::new(Vec::new(), 1).unwrap();
    zst.window_log(28).unwrap();
    zst.write_all(&good).unwrap();
    let mut xz = liblzma::encode_all(&good[..], 0).unwrap();
    xz[100] ^= 0xFF;
    for (bytes, cause) in [
        (Vec::new(), "empty"),
        (b"\x89PNG\r\n\x1a\n and so on".to_vec(), "not a GS dump"),
        (good[..20].to_vec(), "ends inside its header"),
        (good[..100_000].to_vec(), "ends inside its initial state"),
        (patched(4, 8), "too short"),
        (patched(4, u32::MAX), "over the limit of 256 MiB"),
        (patched(8, 10), "version 10 is not supported"),
        (patched(12, u32::MAX), "should take 4194813 bytes"),
        (patched(20, 1), "serial lies outside"),
        (patched(44, 4), "version 4 is not supported"),
        (followed_by(&[4]), "no packet type 4"),
        (followed_by(&[0, 4, 0, 0, 0, 0]), "no GIF path 4"),
        (followed_by(&[0, 3, 8, 0, 0, 0]), "not whole quadwords"),
        (followed_by(&[0, 3, 16, 0, 0, 16]), "over the limit of 256 MiB"),
        (followed_by(&[2, 1, 0, 64, 0]), "over the limit of 64 MiB"),
        (zst.finish().unwrap(), "Zstandard data: Frame requires too much memory"),
        (xz, "cannot decompress the XZ data"),
    ] {
        let message = refusal(&bytes);
        assert!(message.contains(cause), "{message:?} should say {cause:?}");
    }
}

#[test]
fn a_packet_larger_than_the_buffer_arrives_whole() {
    let data: Vec<u8> = (0..5 << 20).map(|n: u32| (n % 251) as u8).collect();
    let size = (data.len() as u32).to_le_bytes();
    let calls = calls(&[&[1, 0, 0, 2][..], &size, &data].concat());
    assert!(calls[2] == Call::Transfer(2, data));
}

#[test]
fn the_legacy_path_abandons_its_tag() {
    let mut writer = Writer::raw(Vec::new());
    writer.transfer_on(0, &[1; 16]).unwrap();
    writer.transfer_on(1, &[2; 16]).unwrap();
    let expected =
        [Call::Transfer(0, vec![1; 16]), Call::Abandon(0), Call::Transfer(1, vec![2; 16])];
    assert_eq!(calls(&writer.into_inner())[1..], expected);
}

#[test]
fn rewinding_and_seeking_work_in_memory_and_from_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.gs");
    let bytes = dump(5, 1 << 20);
    fs::write(&path, &bytes).unwrap();
    let whole = calls(&bytes);
    for mut player in [Player::open(&path).unwrap(), Player::open_looping(&path).unwrap()] {
        assert!(play(&mut player).unwrap() == whole);
        player.rewind().unwrap();
        assert!(play(&mut player).unwrap() == whole);
        player.seek(3).unwrap();
        assert!(matches!(player.seek(6), Err(Error::NoSuchFrame { frame: 6, frames: 5 })));
        assert_eq!((player.frames(), *player.privileged()), (3, privileged(2)));
        assert!(play(&mut player).unwrap() == whole[1 + 3 * 3..]);
    }
}

#[test]
fn a_file_is_written_completely_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new.gs.zst");
    let begin = || {
        let mut writer = Writer::create(&path, &Start::default()).unwrap();
        write_frames(&mut writer, 2, 64);
        assert!(!path.exists());
        writer
    };
    drop(begin());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    begin().finish().unwrap();
    assert_eq!(play(&mut Player::open(&path).unwrap()).unwrap(), calls(&raw(2, 64)));
}

#[test]
fn playing_and_looping_allocate_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.gs.zst");
    let mut writer = Writer::create(&path, &Start::default()).unwrap();
    for frame in 0..200 {
        writer.transfer(&[0; 1 << 16]).unwrap();
        writer.read_fifo(64).unwrap();
        writer.vsync(&privileged(frame)).unwrap();
    }
    writer.finish().unwrap();
    let mut machine = Machine::new(Discard::default(), Settings::default());
    for (mut player, loops) in [(Player::open(&path), 1), (Player::open_looping(&path), 2)] {
        let player = player.as_mut().unwrap();
        assert_eq!(player.next_frame(&mut machine).unwrap(), Step::Frame);
        let allocations = allocation_counter::measure(|| {
            for _ in 0..loops {
                player.rewind().unwrap();
                while player.next_frame(&mut machine).unwrap() == Step::Frame {}
            }
        });
        assert_eq!((player.frames(), allocations.count_total), (200, 0));
    }
}
