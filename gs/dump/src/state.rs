//! PCSX2's state blob: versions 5 to 9 read, version 9 written.

use tessera_model::context::{Context, Registers};
use tessera_model::gif::{Path, Tag};
use tessera_model::memory::{self, Psm};
use tessera_model::reg::{Fog, Prim, Uv, xdir};
use tessera_model::snapshot::{Snapshot, Transfer};

use crate::Error;

pub(crate) const NEWEST: u32 = 9;

/// The bytes in a blob of `version`, if `size` agrees.
pub(crate) fn check_size(version: u32, size: u32) -> Result<usize, Error> {
    let expected = memory::BYTES
        + match version {
            5 => 452,
            6 => 472,
            7 | 8 => 448,
            9 => 509,
            _ => return Err(Error::Version(version)),
        };
    if size as usize == expected {
        Ok(expected)
    } else {
        Err(Error::StateSize { version, expected, size })
    }
}

/// A blob whose size has been checked.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn bytes(&mut self, count: usize) -> &[u8] {
        self.0.split_off(..count).expect("the size was checked")
    }

    fn word(&mut self) -> u32 {
        u32::from_le(bytemuck::pod_read_unaligned(self.bytes(4)))
    }

    fn register<R: From<u64>>(&mut self) -> R {
        u64::from_le(bytemuck::pod_read_unaligned(self.bytes(8))).into()
    }

    fn context(&mut self, version: u32) -> Context {
        let (xyoffset, tex0, tex1) = (self.register(), self.register(), self.register());
        if version < 7 {
            self.bytes(8); // TEX2, which TEX0 includes
        }
        Context {
            xyoffset,
            tex0,
            tex1,
            clamp: self.register(),
            miptbp1: self.register(),
            miptbp2: self.register(),
            scissor: self.register(),
            alpha: self.register(),
            test: self.register(),
            fba: self.register(),
            frame: self.register(),
            zbuf: self.register(),
        }
    }
}

/// Decodes a blob that [`check_size`] accepted.
pub(crate) fn decode(version: u32, blob: &[u8], memory: &mut [u32]) -> Snapshot {
    let mut fields = Fields(&blob[4..]);
    let prim: Prim = fields.register();
    let prmode: Prim = if version < 7 { fields.register() } else { prim };
    let prmodecont: u64 = fields.register();
    let mut registers = Registers {
        prim: if prmodecont & 1 == 0 { prmode.with_prim(prim.prim()) } else { prim },
        prmodecont,
        texclut: fields.register(),
        scanmsk: fields.register(),
        texa: fields.register(),
        fogcol: fields.register(),
        dimx: fields.register(),
        dthe: fields.register(),
        colclamp: fields.register(),
        pabe: fields.register(),
        bitbltbuf: fields.register(),
        ..Registers::default()
    };
    let direction = fields.register::<u64>() & 3;
    registers.trxpos = fields.register();
    fields.bytes(8); // TRXREG comes twice, and PCSX2 keeps the second
    registers.trxreg = fields.register();
    registers.contexts = [fields.context(version), fields.context(version)];
    registers.rgbaq = fields.register();
    registers.st = fields.register();
    registers.uv = Uv::from_bits(fields.word().into());
    registers.fog = Fog::new().with_f(fields.word() as u8);
    fields.bytes(16); // the last XYZ, and an unused register

    let cursor = [fields.word(), fields.word()];
    let Registers { bitbltbuf, trxpos, trxreg, .. } = registers;
    let mut transfer = Transfer { direction, bitbltbuf, trxpos, trxreg, ..Transfer::default() };
    let bytes_done = if version < 9 {
        bytes_before(&transfer, cursor)
    } else {
        fields.bytes(8); // width and height
        transfer.bitbltbuf = fields.register();
        transfer.trxpos = fields.register();
        transfer.trxreg = fields.register();
        fields.bytes(16); // the rectangle
        let [total, _written, moved] = [fields.word(), fields.word(), fields.word()];
        fields.bytes(1); // the direction
        Some(if total == 0 { 0 } else { moved })
    };
    let transfer = match bytes_done {
        Some(bytes_done) if direction < xdir::LOCAL_TO_LOCAL && bytes_done < transfer.bytes() => {
            Transfer { bytes_done, ..transfer }
        }
        _ => Transfer::default(),
    };

    for (word, bytes) in memory.iter_mut().zip(fields.bytes(memory::BYTES).as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }
    let mut snapshot = Snapshot { registers, transfer, ..Snapshot::default() };
    for path in &mut snapshot.paths[..if version == 5 { 3 } else { 4 }] {
        let (tag, descriptors): (Tag, u64) = (fields.register(), fields.register());
        let index = u64::from(fields.word() % tag.descriptors());
        *path = if tag.nloop() == 0 { Path::default() } else { Path { tag, descriptors, index } };
    }
    snapshot.q_latch = fields.word();
    snapshot
}

/// The first pixel of a transfer's rectangle in local memory, and that buffer's format.
fn origin(transfer: &Transfer) -> ([u32; 2], Psm) {
    let Transfer { trxpos, bitbltbuf, .. } = transfer;
    if transfer.direction == xdir::LOCAL_TO_HOST {
        ([trxpos.ssax(), trxpos.ssay()], bitbltbuf.spsm())
    } else {
        ([trxpos.dsax(), trxpos.dsay()], bitbltbuf.dpsm())
    }
}

/// The bytes that a transfer has moved when it reaches `cursor`, if that lies in its rectangle.
fn bytes_before(transfer: &Transfer, cursor: [u32; 2]) -> Option<u32> {
    let ([left, top], psm) = origin(transfer);
    let (x, y) = (cursor[0].checked_sub(left)?, cursor[1].checked_sub(top)?);
    let (width, height) = (transfer.trxreg.rrw(), transfer.trxreg.rrh());
    (x < width && y < height).then(|| (y * width + x) * psm.bits() / 8)
}

/// The blob of the newest version.
pub(crate) fn encode(snapshot: &Snapshot, memory: &[u32]) -> Vec<u8> {
    fn put(blob: &mut Vec<u8>, registers: &[u64], words: &[u32]) {
        blob.extend(registers.iter().flat_map(|register| register.to_le_bytes()));
        blob.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }
    assert_eq!(memory.len(), memory::WORDS, "a dump holds the whole of local memory");
    let Snapshot { registers: r, transfer, .. } = snapshot;
    let mut blob = Vec::with_capacity(memory::BYTES + 512);
    put(&mut blob, &[], &[NEWEST]);
    put(&mut blob, &[r.prim.into(), r.prmodecont, r.texclut.into(), r.scanmsk, r.texa.into()], &[]);
    put(&mut blob, &[r.fogcol.into(), r.dimx, r.dthe, r.colclamp, r.pabe], &[]);
    put(&mut blob, &[r.bitbltbuf.into(), transfer.direction, r.trxpos.into()], &[]);
    put(&mut blob, &[r.trxreg.into(); 2], &[]);
    for context in &r.contexts {
        // PCSX2 keeps the whole Z format in ZBUF, and does not repair it on loading.
        let psm = u64::from(context.z_buffer().psm.into_bits());
        let zbuf = (context.zbuf.into_bits() & !(0x3F << 24) | psm << 24).into();
        // A context's fields are in the blob's order.
        put(&mut blob, &bytemuck::cast::<_, [u64; 12]>(Context { zbuf, ..*context }), &[]);
    }
    put(&mut blob, &[r.rgbaq.into(), r.st.into()], &[r.uv.into_bits() as u32, r.fog.f().into()]);

    let ([left, top], psm) = origin(transfer);
    let (width, height) = (transfer.trxreg.rrw(), transfer.trxreg.rrh());
    let (done, pixels) = (transfer.bytes_done, transfer.bytes_done * 8 / psm.bits());
    let cursor = [left + pixels % width.max(1), top + pixels / width.max(1)];
    put(&mut blob, &[0, 0], &[cursor[0], cursor[1], width, height]);
    let latched = [transfer.bitbltbuf.into(), transfer.trxpos.into(), transfer.trxreg.into()];
    let total = if done == 0 { 0 } else { transfer.bytes() };
    put(&mut blob, &latched, &[left, top, left + width, top + height, total, done, done]);
    blob.push(u8::from(transfer.direction == xdir::HOST_TO_LOCAL));

    put(&mut blob, &[], memory);
    for path in &snapshot.paths {
        put(&mut blob, &[path.tag.into(), path.descriptors], &[path.index as u32]);
    }
    put(&mut blob, &[], &[snapshot.q_latch]);
    blob
}
