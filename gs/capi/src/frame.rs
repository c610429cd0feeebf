//! Scanout, to an image or to pixels.

use std::ffi::c_void;

use ash::vk;
use tessera_ffi::pointers::{self, Extensible, Out};
use tessera_ffi::types::{TesseraPrivileged, TesseraResult};
use tessera_ffi::{Fault, TesseraGs, enter};
use tessera_model::privileged::{Csr, Privileged};

/// The picture of one vsync.
///
/// The image is exactly the picture's size. Anything submitted to the GS's queue afterwards may
/// sample it or copy from it with no barrier or semaphore, and must leave it in `layout`. Its
/// content stays until the next vsync, by when the work that uses it must have been submitted.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TesseraFrame {
    pub size: u32,
    pub image: vk::Image,
    pub view: vk::ImageView,
    /// A VkFormat.
    pub format: i32,
    /// A VkImageLayout.
    pub layout: i32,
    pub width: u32,
    pub height: u32,
    /// The size before output scale and the upscaler.
    pub native_width: u32,
    pub native_height: u32,
    /// Samples a pixel; fewer than the options ask for if memory is short.
    pub samples: u32,
    /// The picture's width over its height, as it should be shown.
    pub aspect: f32,
    /// Vsyncs in a second.
    pub frame_rate: f64,
    /// The display is off, and the image is all BGCOLOR.
    pub blank: bool,
    /// False if the GS has had no data, options or new display settings since the last vsync.
    /// An interlaced picture may differ all the same, by its field.
    pub changed: bool,
}

// SAFETY: it starts with its size, and is only ever written.
unsafe impl Extensible for TesseraFrame {}

/// Ends a frame and scans it out, without waiting for the GPU. `registers` first replace the GS's
/// privileged registers, unless NULL; `frame` may be NULL too. After TESSERA_ERROR_OUT_OF_MEMORY
/// the call can be repeated with options for a smaller picture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_vsync(
    gs: *mut TesseraGs,
    registers: *const TesseraPrivileged,
    frame: *mut TesseraFrame,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_vsync", gs, |unit| {
            let out = (!frame.is_null()).then(|| Out::sized("frame", frame)).transpose()?;
            let registers = pointers::read_optional("registers", registers)?;
            let registers = registers.map_or(unit.bus.registers, Privileged::from);
            let gs = unit.renderer()?;
            let (frame, samples) = (gs.vsync(&registers)?, gs.sampling().samples());
            let display =
                Privileged { csr: Csr::new(), imr: 0, busdir: 0, siglblid: 0, ..registers };
            let changed = unit.shown.replace(display) != Some(display);
            unit.bus.registers = registers;
            out.inspect(|out| {
                out.set(TesseraFrame {
                    size: TesseraFrame::SIZE,
                    image: frame.image,
                    view: frame.view,
                    format: frame.format.as_raw(),
                    layout: frame.layout.as_raw(),
                    width: frame.geometry.width,
                    height: frame.geometry.height,
                    native_width: frame.geometry.native_width,
                    native_height: frame.geometry.native_height,
                    samples,
                    aspect: frame.geometry.aspect,
                    frame_rate: frame.geometry.frame_rate,
                    blank: frame.blank,
                    changed,
                })
            });
            Ok(())
        })
    }
}

/// Waits for the last vsync's picture and copies it out: 4 * width * height bytes of R, G, B and A,
/// top row first. `bytes` is the room at `pixels`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_read_frame(
    gs: *mut TesseraGs,
    pixels: *mut c_void,
    bytes: usize,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_read_frame", gs, |unit| {
            let room = pointers::bytes_mut("pixels", pixels, bytes)?;
            let pixels = unit.renderer()?.read_frame()?.pixels;
            let needed = pixels.len();
            let short =
                || Fault::argument(format_args!("the picture takes {needed} bytes, not {bytes}"));
            room.get_mut(..needed).ok_or_else(short)?.copy_from_slice(&pixels);
            Ok(())
        })
    }
}

/// Waits for all that the GS has submitted, which includes every vsync so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_wait_idle(gs: *mut TesseraGs) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe { enter("tessera_wait_idle", gs, |unit| Ok(unit.renderer()?.wait_idle()?)) }
}
