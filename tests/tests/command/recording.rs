//! A recording begun at any quadword ends in the same memory as the GS that it recorded.

use tessera_dump::Player;
use tessera_model::gif::{Tag, flg};
use tessera_model::memory::{self, Buffer, Psm};
use tessera_model::packet::Packet;
use tessera_model::reg::{self, *};
use tessera_tests::gpu::gs;
use tessera_vulkan::Gs;

use crate::scene;

/// Quadwords with their paths. Each part leans on something that a dump's state lacks.
fn stream() -> Vec<(usize, [u8; 16])> {
    let rng = &mut fastrand::Rng::with_seed(7);
    let mut random = |count| std::iter::repeat_with(|| rng.u8(..)).take(count).collect::<Vec<_>>();
    let palette = Buffer::new(3000, 1, Psm::Ct32);
    let tex0 = Tex0::new().with_tbp0(2000).with_tbw(2).with_psm(Psm::T8).with_tw(5).with_th(5);
    let mut drawing = scene::setup();
    // A palette that memory no longer holds, and that CLD 4 does not load again.
    drawing.write(reg::TEX0_1, tex0.with_cbp(palette.bp).with_cld(2));
    drawing.upload(palette, [0, 0], [8, 2], &random(64));
    drawing.write(reg::TEX0_1, tex0.with_cbp(palette.bp).with_cld(4));
    // A fan whose Q reaches RGBAQ a quadword after it was sent.
    let fan = Prim::new().with_prim(Topology::TriangleFan).with_tme(true).with_iip(true);
    let vertex = |[x, y, q]: [u32; 3]| {
        let [s, t, q] = [x as f32 / 64.0, y as f32 / 32.0, q as f32].map(f32::to_bits);
        [s, t, q, 0, 60 + x, 60 + y, 128, 128, 16 * x, 16 * y, 0, 0]
    };
    let vertices = [[30, 15, 1], [0, 0, 2], [60, 2, 3], [58, 30, 2], [3, 28, 4]].map(vertex);
    let tag = Tag::new().with_flg(flg::PACKED).with_nreg(3).with_nloop(5);
    drawing.tag(tag.with_pre(true).with_prim(fan.into()), 0x512, bytemuck::cast_slice(&vertices));

    // Uploads on another path, whose pixels straddle quadwords and rows.
    let mut uploads = Packet::new();
    uploads.upload(Buffer::new(4000, 1, Psm::Ct24), [3, 1], [7, 5], &random(105));
    uploads.upload(Buffer::new(4100, 2, Psm::T4), [1, 1], [13, 9], &random(59));

    let on = |path, packet: &Packet| -> Vec<_> {
        packet.bytes().as_chunks().0.iter().map(|&quadword| (path, quadword)).collect()
    };
    let (mut all, uploads) = (on(1, &drawing), on(2, &uploads));
    let fan = all.split_off(all.len() - 16);
    for (index, quadword) in uploads.into_iter().enumerate() {
        all.push(quadword);
        all.extend(fan.get(index));
    }
    all
}

#[test]
fn a_recording_may_begin_at_any_quadword() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("recording.gs.zst");
    let stream = stream();
    let memory: Vec<u32> =
        (0..memory::WORDS as u32).map(|n| (n % 4093).wrapping_mul(0x9E37_79B9)).collect();
    let (mut live, mut replay) = (gs(1), gs(1));
    for begin in 0..stream.len() {
        live.reset(true);
        live.set_memory(&memory);
        for (index, (gif_path, quadword)) in stream.iter().enumerate() {
            if index == begin {
                live.start_recording(&path, Some(1)).unwrap();
            }
            live.transfer(*gif_path, quadword);
        }
        assert!(live.is_recording() && !path.exists());
        live.vsync(&scene::display()).unwrap();
        assert_eq!(live.take_recording_result().unwrap().unwrap(), path);

        Player::open(&path).unwrap().play_to_end(&mut replay).unwrap();
        assert!(replay.memory().unwrap() == live.memory().unwrap(), "from quadword {begin}");
        std::fs::remove_file(&path).unwrap();
    }
    assert!(live.memory().unwrap()[..2048] != memory[..2048], "the fan drew nothing");
}

#[test]
fn a_recording_follows_a_reset_and_a_loaded_state() {
    let folder = tempfile::tempdir().unwrap();
    let (dump, path) = (scene::save(folder.path()), folder.path().join("recording.gs.zst"));
    let mut live = gs(1);
    live.start_recording(&path, None).unwrap();
    let (mut player, mut state) = (Player::open(&dump).unwrap(), vec![0; Gs::STATE_BYTES]);
    let mut pictures = Vec::new();
    for step in 0..5 {
        match step {
            2 => live.save_state(&mut state).unwrap(),
            3 => player.rewind().unwrap(),
            4 => player.seek(2).map(|()| live.load_state(&state).unwrap()).unwrap(),
            _ => {}
        }
        pictures.extend(scene::next_picture(&mut player, &mut live));
    }
    drop(live);
    let (mut player, mut replay) = (Player::open(&path).unwrap(), gs(1));
    let replayed = std::iter::from_fn(|| scene::next_picture(&mut player, &mut replay));
    assert!(pictures.len() == 5 && replayed.eq(pictures));
}
