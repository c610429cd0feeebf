//! A tiny draw with a known result. Some drivers accept a shader and then run it wrongly, which
//! would otherwise be a black screen with no cause.

use tessera_model::memory::{Buffer, Psm};
use tessera_model::packet::Packet;
use tessera_model::reg::{self, Frame, Prim, Scissor, Test, Tex0, Topology, Uv, Xyz, Zbuf, xdir};
use tessera_vulkan::{Gs, Result};

const SIZE: u32 = 8;
const TEXTURE: u32 = 0x100;
const DECAL: u32 = 1;

/// Whether a new GS copies a texture to the screen exactly. It is left as new.
pub fn passes(gs: &mut Gs) -> Result<bool> {
    let texels: [u8; (4 * SIZE * SIZE) as usize] = std::array::from_fn(|i| i as u8);
    let texture = Tex0::new().with_tbp0(TEXTURE).with_tbw(1).with_tcc(true).with_tfx(DECAL);
    let screen = (Buffer::new(0, 1, Psm::Ct32), [0; 2]);
    let mut packet = Packet::new();
    packet
        .upload(Buffer::new(TEXTURE, 1, Psm::Ct32), [0; 2], [SIZE; 2], &texels)
        .write(reg::PRMODECONT, 1u64)
        .write(reg::FRAME_1, Frame::new().with_fbw(1))
        .write(reg::ZBUF_1, Zbuf::new().with_zbp(1).with_zmsk(true))
        .write(reg::TEST_1, Test::new().with_zte(true).with_ztst(1))
        .write(reg::SCISSOR_1, Scissor::new().with_scax1(SIZE - 1).with_scay1(SIZE - 1))
        .write(reg::TEX0_1, texture.with_tw(SIZE.ilog2()).with_th(SIZE.ilog2()))
        .write(reg::PRIM, Prim::new().with_prim(Topology::Sprite).with_tme(true).with_fst(true));
    for corner in [0, 16 * SIZE] {
        packet.write(reg::UV, Uv::new().with_u(corner + 8).with_v(corner + 8));
        packet.write(reg::XYZ2, Xyz::new().with_x(corner as u16).with_y(corner as u16));
    }
    packet.begin_transfer(screen, screen, [SIZE; 2], 0, xdir::LOCAL_TO_HOST);
    gs.transfer(0, packet.bytes());
    let mut drawn = texels.map(|_| 0);
    gs.read_fifo(&mut drawn)?;
    gs.reset(true);
    Ok(drawn == texels)
}
