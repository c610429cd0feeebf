//! The state blob of each version, laid out here by offset rather than in sequence.

use tessera_model::gif::{Path, Tag};
use tessera_model::memory::Psm;
use tessera_model::reg::{self, Bitbltbuf, Tex0, Trxpos, Trxreg, xdir};
use tessera_model::snapshot::Transfer;

use super::*;

/// A dump of one version with the old header, whose blob is then filled in.
struct Blob {
    bytes: Vec<u8>,
    /// Added to the offsets of version 7: after PRIM, and after the contexts.
    shift: [usize; 2],
    memory: usize,
}

impl Blob {
    fn new(version: u32) -> Self {
        let (size, shift, memory) = match version {
            5 => (4194756, [8, 24], 388),
            6 => (4194776, [8, 24], 388),
            7 | 8 => (4194752, [0, 0], 364),
            _ => (4194813, [0, 0], 425),
        };
        let mut bytes = [0x1234, size, version].map(u32::to_le_bytes).concat();
        bytes.resize(8 + size as usize + 8192, 0);
        Self { bytes, shift, memory }
    }

    fn put(&mut self, offset: usize, value: impl Into<u64>) -> &mut Self {
        self.bytes[8 + offset..][..8].copy_from_slice(&value.into().to_le_bytes());
        self
    }

    /// A transfer of 64 by 4 CT32 pixels at (8, 2), with the cursor at `x`, `y`.
    fn transfer(&mut self, direction: u64, x: u64, y: u64) -> &mut Self {
        let [early, late] = self.shift;
        let position = Trxpos::new().with_dsax(8).with_dsay(2).with_ssax(8).with_ssay(2);
        self.put(92 + early, direction).put(100 + early, position);
        self.put(116 + early, Trxreg::new().with_rrw(64).with_rrh(4)).put(356 + late, x | y << 32)
    }

    fn start(&self) -> Start {
        open(&self.bytes).unwrap().start().clone()
    }
}

#[test]
fn every_version_has_its_fields_where_the_format_puts_them() {
    for version in 5..=9 {
        let mut blob = Blob::new(version);
        let ([early, late], memory) = (blob.shift, blob.memory);
        let paths = if version == 5 { 3 } else { 4 };
        blob.put(4, 0x13u64).put(12 + early, 1u64).put(76 + early, 1u64);
        blob.put(124 + early + 8, 0xA1u64).put(308 + late, 0xA2u64).put(316 + late, 0xA3u64);
        blob.put(332 + late, 0xA5_0000_00A4u64).put(memory, 0xA6u64);
        let last_path = memory + (4 << 20) + 20 * (paths - 1);
        let tag = Tag::new().with_nloop(7).with_nreg(3);
        blob.put(last_path, tag).put(last_path + 8, 0x512u64);
        blob.put(last_path + 16, 0xA7_0000_0002u64);

        let start = blob.start();
        let Snapshot { registers: r, .. } = start.snapshot;
        assert_eq!((start.version, start.crc, start.memory[0]), (Some(version), 0x1234, 0xA6));
        assert_eq!([r.prim.into(), r.pabe, r.contexts[0].tex0.into()], [0x13, 1, 0xA1]);
        assert_eq!([u64::from(r.contexts[1].zbuf), r.rgbaq.into()], [0xA2, 0xA3]);
        assert_eq!((r.uv.u(), r.fog.f(), start.snapshot.q_latch), (0xA4, 0xA5, 0xA7));
        assert_eq!(start.snapshot.paths[paths - 1], Path { tag, descriptors: 0x512, index: 2 });
    }
}

#[test]
fn old_versions_take_attributes_from_prmode() {
    let prim = Blob::new(6).put(4, 0x13u64).put(12, 0x48u64).start().snapshot.registers.prim;
    assert_eq!(prim.into_bits(), 0x4B);
}

#[test]
fn an_old_transfer_resumes_at_its_cursor_unless_it_had_ended() {
    let transfer = |x, y| Blob::new(6).transfer(0, x, y).start().snapshot.transfer;
    assert_eq!(transfer(12, 3).direction, xdir::HOST_TO_LOCAL);
    assert_eq!(transfer(12, 3).bytes_done, (64 + 4) * 4);
    assert_eq!(transfer(8, 6).direction, xdir::OFF);
}

#[test]
fn readback_counts_are_in_the_unit_of_their_version() {
    for (version, count, bytes) in [(7, 64, 64), (8, 64, 1024), (8, 1024, 1024), (9, 1024, 16384)] {
        let mut blob = Blob::new(version);
        blob.transfer(xdir::LOCAL_TO_HOST, 8, 2).bytes.push(2);
        blob.bytes.extend(u32::to_le_bytes(count));
        assert_eq!(calls(&blob.bytes)[1], Call::Read(bytes), "version {version}");
    }
}

#[test]
fn the_active_context_reloads_its_palette() {
    let tex0 = Tex0::new().with_psm(Psm::T8).with_cld(1);
    let calls = calls(&Blob::new(9).put(4, 1u64 << 9).put(228, tex0).bytes);
    assert_eq!(calls[1], Call::Write(reg::TEX2_2, tex0.into()));
}

#[test]
fn what_is_written_reads_back() {
    let mut rng = fastrand::Rng::with_seed(9);
    let mut start = Start { serial: "SLUS-20312".into(), crc: 7, ..Start::default() };
    rng.fill(bytemuck::cast_slice_mut(&mut start.memory));
    rng.fill(bytemuck::bytes_of_mut(&mut start.snapshot.registers));
    let registers = &mut start.snapshot.registers;
    (registers.uv, registers.fog) = (0x0123_0456.into(), (9 << 56).into());
    for (context, (frame, zbuf)) in registers.contexts.iter_mut().zip([(0, 0x3A), (0x31, 0x01)]) {
        (context.frame, context.zbuf) = ((frame << 24).into(), (zbuf << 24).into());
    }
    start.snapshot.paths[3] = Path { tag: Tag::new().with_nloop(5), descriptors: 0x41, index: 1 };
    start.snapshot.transfer = Transfer {
        direction: xdir::HOST_TO_LOCAL,
        bitbltbuf: Bitbltbuf::new().with_dpsm(Psm::T4),
        trxreg: Trxreg::new().with_rrw(100).with_rrh(10),
        bytes_done: 160,
        ..Transfer::default()
    };
    (start.version, start.privileged) = (Some(9), privileged(5));
    let bytes = Writer::new(Vec::new(), &start).unwrap().into_inner();
    let player = open(&bytes).unwrap();
    assert_eq!(player.start().snapshot, start.snapshot);
    assert!(*player.start() == start);
}
