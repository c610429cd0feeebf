//! What a frame allocates, and what happens when there is too little.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tessera_model::privileged::Scan;
use tessera_vulkan::{Device, DeviceRequest, Error};

use crate::rig::*;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both calls go on to the system's allocator, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// A device whose counters no other test moves.
fn own_rig(changes: &str) -> Rig {
    Rig::on(Device::headless(&DeviceRequest::default()).unwrap(), changes)
}

#[test]
fn a_steady_frame_allocates_nothing_and_creates_no_vulkan_object() {
    use tessera_model::memory::{Buffer, Psm};
    use tessera_model::packet::Packet;
    use tessera_model::reg::{self, Tex0, xdir};

    let (indices, palette) = (Buffer::new(12000, 2, Psm::T8), Buffer::new(13000, 1, Psm::Ct32));
    let mut transfers = Packet::new();
    transfers.upload(indices, [0, 0], [64, 64], &[7; 4096]).upload(
        palette,
        [0, 0],
        [16, 16],
        &[9; 1024],
    );
    transfers.begin_transfer((FRONT, [0, 0]), (BACK, [0, 64]), [32, 32], 0, xdir::LOCAL_TO_LOCAL);
    transfers.begin_transfer((FRONT, [0, 0]), (FRONT, [0, 0]), [8, 8], 0, xdir::LOCAL_TO_HOST);
    let tex0 =
        Tex0::new().with_tbp0(indices.bp).with_tbw(2).with_psm(Psm::T8).with_tw(6).with_th(6);
    let corners = [[0.0; 2], [64.0; 2]];

    let mut rig = own_rig("");
    for (changes, scan) in [("", Scan::Field), ("scale=2x upscaler=2x", Scan::Frame)] {
        rig.set(changes);
        let mut frames = |count| {
            for _ in 0..count {
                rig.transfer(2, transfers.bytes());
                rig.read_fifo(&mut [0; 256]).unwrap();
                rig.target(BACK).write(reg::TEX0_1, tex0.with_cbp(palette.bp).with_cld(1));
                rig.blit(corners, corners, true)
                    .triangles(RED, &[[1.0; 2], [60.0, 9.0], [20.0, 50.0]]);
                rig.target(FRONT).texture(BACK, true).blit(corners, corners, false);
                rig.write(reg::FINISH, 0u64);
                assert_eq!(rig.take_events().count(), 1);
                rig.step(&ntsc(scan, 64, 64));
            }
            (ALLOCATIONS.get(), rig.device().objects_created())
        };
        let warm = frames(8);
        assert!(warm.0 > 0 && warm.1 > 0, "nothing is being counted");
        assert_eq!(frames(40), warm, "{changes}");
    }
}

#[test]
fn a_whole_frame_is_scanned_out_in_one_dispatch_and_one_submission() {
    let (mut rig, registers) = (Rig::new("scale=2x"), ntsc(Scan::Field, 160, 448));
    rig.step(&registers);
    let before = rig.stats();
    rig.step(&registers);
    let after = rig.stats();
    assert_eq!(
        (after.dispatches - before.dispatches, after.submissions - before.submissions),
        (1, 1)
    );
}

#[test]
fn images_of_earlier_sizes_are_freed() {
    let mut rig = own_rig("ssaa=1x");
    let mut settle = |widths: std::ops::Range<u32>| {
        widths.chain([160; 8]).for_each(|width| rig.step(&ntsc(Scan::Frame, width, 224)));
        rig.device().allocated_bytes()
    };
    assert_eq!(settle(0..0), settle(161..200));
}

#[test]
fn too_little_memory_lowers_the_rate_and_loses_nothing() {
    let (mut rig, registers) = (own_rig("ssaa=4x"), ntsc(Scan::Field, 160, 448));
    rig.upload(FRONT, [0, 0], [160, 448], noise);
    rig.step(&registers);
    let device = rig.device().clone();
    device.limit_memory(device.allocated_bytes() + (8 << 20));
    rig.set("scale=4x");
    assert_eq!((rig.sampling().samples(), rig.sampling().scale()), (4, 2));
    assert_picture(&rig.show(&registers), [320, 896], |x, y| noise(x / 2, y / 2));

    // A picture that does not fit is an error, which keeps the last one and the renderer.
    let error = rig.vsync(&ntsc(Scan::Frame, 1280, 224)).unwrap_err();
    assert!(matches!(error, Error::OutOfMemory(_)), "{error}");
    assert_picture(&rig.read_frame().unwrap(), [320, 896], |x, y| noise(x / 2, y / 2));
    assert_picture(&rig.show(&registers), [320, 896], |x, y| noise(x / 2, y / 2));

    drop(rig);
    assert_eq!(device.allocated_bytes(), 0);
    assert_eq!(Rig::on(device, "ssaa=16x").sampling().samples(), 4);
}

#[test]
fn a_missing_gpu_is_named() {
    let request = DeviceRequest { name: Some("Voodoo 2".into()), ..Default::default() };
    let message = Device::headless(&request).err().unwrap().to_string();
    assert!(message.starts_with(r#"no Vulkan device matches "Voodoo 2"; the devices are [""#));
}
