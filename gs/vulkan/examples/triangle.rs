// Draws a shaded triangle and prints a sketch of the picture:
// cargo run -p tessera-vulkan --example triangle

use tessera_vulkan::model::memory::{Buffer, Psm};
use tessera_vulkan::model::options::Options;
use tessera_vulkan::model::packet::Packet;
use tessera_vulkan::model::privileged::{Privileged, Scan, VideoMode};
use tessera_vulkan::model::reg::{self, Frame, Prim, Scissor, Topology, Xyz, Zbuf};
use tessera_vulkan::{Device, DeviceRequest, Gs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::headless(&DeviceRequest::default())?;
    let mut gs = Gs::new(device, &Options::default().with("tessera_ssaa", "8x")?)?;

    let mut packet = Packet::new();
    packet
        .write(reg::PRMODECONT, 1u64)
        .write(reg::FRAME_1, Frame::new().with_fbw(10))
        .write(reg::ZBUF_1, Zbuf::new().with_zmsk(true))
        .write(reg::SCISSOR_1, Scissor::new().with_scax1(639).with_scay1(447))
        .write(reg::PRIM, Prim::new().with_prim(Topology::Triangle).with_iip(true));
    for (x, y, color) in [(320, 40, 0x0000FFu64), (580, 400, 0x00FF00), (60, 400, 0xFF0000)] {
        packet.write(reg::RGBAQ, color).write(reg::XYZ2, Xyz::new().with_x(16 * x).with_y(16 * y));
    }
    gs.transfer(3, packet.bytes());

    let buffer = Buffer::new(0, 10, Psm::Ct32);
    gs.vsync(&Privileged::standard(VideoMode::Ntsc, Scan::Field, buffer, 640, 448))?;
    let picture = gs.read_frame()?;
    for y in (0..picture.height).step_by(24) {
        let strongest = |x| match picture.pixel(x, y) {
            [0, 0, 0, _] => ' ',
            [r, g, b, _] if r >= g.max(b) => 'r',
            [_, g, b, _] if g >= b => 'g',
            _ => 'b',
        };
        println!("{}", (0..picture.width).step_by(10).map(strongest).collect::<String>());
    }
    Ok(())
}
