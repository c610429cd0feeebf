//! Packets that rebuild what a dump's state cannot hold.

use tessera_model::clut::Clut;
use tessera_model::context::Registers;
use tessera_model::memory::{Buffer, Psm};
use tessera_model::packet::Packet;
use tessera_model::reg::{self, Tex0, xdir};
use tessera_model::snapshot::{Snapshot, Transfer};
use tessera_model::vertex::Vertex;

use crate::Start;

/// The blocks that lend their space to the CLUT for a moment.
const STAGE: Buffer = Buffer::new(16380, 1, Psm::Ct32);

/// Appends packets that give any GS the memory and registers of `start`, PRIM and those of vertices
/// and transfers aside, which are left to [`complete`].
pub(super) fn assign(packet: &mut Packet, start: &Start) {
    let all = Buffer::new(0, 16, Psm::Ct32);
    let pixel = |n: u32| all.read(&start.memory, n % 1024, n / 1024).to_le_bytes();
    packet.upload(all, [0, 0], [1024; 2], &Vec::from_iter((0..1 << 20).flat_map(pixel)));
    let r = &start.snapshot.registers;
    packet
        .write(reg::PRMODECONT, 1u64)
        .write(reg::PRIM, r.prim)
        .write(reg::PRMODECONT, r.prmodecont);
    packet.write(reg::TEXCLUT, r.texclut).write(reg::SCANMSK, r.scanmsk).write(reg::TEXA, r.texa);
    packet.write(reg::FOGCOL, r.fogcol).write(reg::DIMX, r.dimx).write(reg::DTHE, r.dthe);
    packet.write(reg::COLCLAMP, r.colclamp).write(reg::PABE, r.pabe);
    for (index, context) in (0..).zip(r.contexts) {
        use reg::*;
        // In the order of a context's fields, where MIPTBP1 follows the TEX0 that may replace it.
        let addresses = [
            XYOFFSET_1, TEX0_1, TEX1_1, CLAMP_1, MIPTBP1_1, MIPTBP2_1, SCISSOR_1, ALPHA_1, TEST_1,
            FBA_1, FRAME_1, ZBUF_1,
        ];
        for (address, value) in addresses.into_iter().zip(bytemuck::cast::<_, [u64; 12]>(context)) {
            packet.write(address + index, value);
        }
    }
}

/// Appends packets that load the CLUT, queue the vertices and take up the transfer in progress.
/// Returns the bytes to read back after them.
pub(super) fn complete(packet: &mut Packet, start: &Start, clut: &Clut, queue: &[Vertex]) -> usize {
    let Snapshot { registers, transfer, .. } = &start.snapshot;
    load_clut(packet, clut, registers, &start.memory);
    queue_vertices(packet, queue, registers);
    let bytes_read = resume_transfer(packet, transfer, &start.memory);
    packet.write(reg::BITBLTBUF, registers.bitbltbuf).write(reg::TRXPOS, registers.trxpos);
    packet.write(reg::TRXREG, registers.trxreg);
    bytes_read
}

/// Loads all 512 halfwords as one 32-bit palette, and then puts back the memory that held it.
fn load_clut(packet: &mut Packet, clut: &Clut, registers: &Registers, memory: &[u32]) {
    let upload = |packet: &mut Packet, pixel: &dyn Fn(u32, u32) -> u32| {
        let data: Vec<_> = (0..256).flat_map(|n| pixel(n % 16, n / 16).to_le_bytes()).collect();
        packet.upload(STAGE, [0, 0], [16, 16], &data);
    };
    let load = |cbp, cld| Tex0::new().with_psm(Psm::T8).with_cbp(cbp).with_cld(cld);
    packet.write(reg::TEX2_1, load(clut.bases[0], 2)).write(reg::TEX2_1, load(clut.bases[1], 3));
    upload(packet, &|x, y| {
        // CSM1 keeps each sixteen entries in a rectangle of 8 by 2.
        let entry = (x & 7 | (y & 1) << 3 | (x & 8) << 1 | (y & 14) << 4) as usize;
        u32::from(clut.slots[entry]) | u32::from(clut.slots[entry + 256]) << 16
    });
    packet.write(reg::TEX2_1, load(STAGE.bp, 1));
    upload(packet, &|x, y| STAGE.read(memory, x, y));
    // CLD acts only at the write, and every later write replaces it.
    packet.write(reg::TEX2_1, registers.contexts[0].tex0.with_cld(0));
}

fn queue_vertices(packet: &mut Packet, queue: &[Vertex], registers: &Registers) {
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    packet.write(reg::PRIM, registers.prim);
    for vertex in queue {
        packet.write(reg::ST, pair(vertex.s, vertex.t)).write(reg::UV, vertex.uv);
        packet.write(reg::RGBAQ, pair(vertex.rgba, vertex.q));
        packet.write(reg::FOG, u64::from(vertex.fog) << 56);
        packet.write(reg::XYZ3, pair(vertex.xy, vertex.z));
    }
    packet.write(reg::ST, registers.st).write(reg::UV, registers.uv);
    packet.write(reg::RGBAQ, registers.rgbaq).write(reg::FOG, registers.fog);
}

/// Begins `transfer` again. An upload is sent the pixels that are there already; for a readback,
/// this returns the bytes to read.
fn resume_transfer(packet: &mut Packet, transfer: &Transfer, memory: &[u32]) -> usize {
    let Transfer { direction, bitbltbuf, trxpos, trxreg, bytes_done, .. } = *transfer;
    if direction >= xdir::LOCAL_TO_LOCAL {
        return 0;
    }
    packet.write(reg::BITBLTBUF, bitbltbuf).write(reg::TRXPOS, trxpos).write(reg::TRXREG, trxreg);
    packet.write(reg::TRXDIR, direction);
    if direction == xdir::LOCAL_TO_HOST {
        return bytes_done as usize;
    }
    let (buffer, width) = (transfer.destination(), trxreg.rrw().max(1));
    let bits = buffer.psm.bits();
    let (mut data, mut pending, mut pending_bits) = (Vec::new(), 0u64, 0);
    for n in 0..bytes_done * 8 / bits {
        let (x, y) = ((trxpos.dsax() + n % width) % 2048, (trxpos.dsay() + n / width) % 2048);
        pending |= u64::from(buffer.read(memory, x, y)) << pending_bits;
        pending_bits += bits;
        while pending_bits >= 8 {
            data.push(pending as u8);
            (pending, pending_bits) = (pending >> 8, pending_bits - 8);
        }
    }
    data.extend(transfer.partial_pixel.to_le_bytes());
    super::write_image(packet, &data[..bytes_done as usize]);
    0
}
