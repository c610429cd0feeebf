//! Gives the core its Vulkan context, takes it away, and receives its frames.

use std::ffi::{c_uint, c_void};
use std::mem::transmute_copy;
use std::ptr;

use ash::vk::{self, Handle};

use super::driver::{self, driver};
use super::gpu::{self, Gpu};
use super::{SHOWN, abi, lock, shown_image, state, violation};

pub fn create() {
    let (negotiation, hardware, capabilities) = {
        let state = state();
        assert!(state.gpu.is_none());
        // SAFETY: the core must keep the struct alive for as long as it is loaded.
        (unsafe { *state.negotiation }, state.hardware.unwrap(), state.capabilities)
    };
    let gpu = Gpu::negotiate(negotiation, capabilities);
    let instance = gpu::shared().instance.handle();
    let device_loader = driver::instance_proc_addr(instance, c"vkGetDeviceProcAddr".as_ptr());
    let interface = abi::RenderInterface {
        header: abi::InterfaceHeader {
            interface_type: abi::INTERFACE_VULKAN,
            version: abi::RENDER_INTERFACE_VERSION,
        },
        handle: ptr::without_provenance_mut(1 + state().contexts as usize),
        instance,
        gpu: gpu.context.gpu,
        device: gpu.context.device,
        // SAFETY: the name stands for that type.
        get_device_proc_addr: unsafe { transmute_copy(&device_loader) },
        get_instance_proc_addr: driver::instance_proc_addr,
        queue: gpu.context.queue,
        queue_family: gpu.context.queue_family,
        set_image,
        // Fast-forward makes these useless, so the core must do without them.
        get_sync_index: None,
        get_sync_index_mask: None,
        set_command_buffers: None,
        wait_sync_index: None,
        lock_queue: gpu::lock_queue,
        unlock_queue: gpu::unlock_queue,
        set_signal_semaphore: None,
    };
    let mut state = state();
    (state.gpu, state.interface) = (Some(gpu), Some(Box::new(interface)));
    state.contexts += 1;
    drop(state);
    // SAFETY: the core supplied the callback.
    unsafe { hardware.context_reset.expect("context_reset")() };
}

/// Without `tell_core`, the core must already have let go of the device.
pub fn destroy(tell_core: bool) {
    let hardware = state().hardware;
    if tell_core {
        // SAFETY: the core supplied the callback.
        unsafe { hardware.unwrap().context_destroy.expect("context_destroy")() };
    }
    let leaked = driver().live_objects();
    if !leaked.is_empty() {
        violation(format!("the core leaked what it got from {leaked:?}"));
    }
    *lock(&SHOWN) = None;
    let mut state = state();
    (state.gpu, state.interface, state.presented) = (None, None, false);
    drop(state);
    driver().lost = false;
}

unsafe extern "C" fn set_image(
    handle: *mut c_void,
    image: *const abi::Image,
    semaphores: u32,
    _: *const vk::Semaphore,
    family: u32,
) {
    if state().interface.as_ref().is_none_or(|interface| interface.handle != handle) {
        violation("set_image of a context that is gone");
    }
    if semaphores != 0 || family != vk::QUEUE_FAMILY_IGNORED || gpu::holds_queue_lock() {
        violation("set_image with semaphores, an ownership transfer or the queue locked");
    }
    // SAFETY: the core passes null or a struct.
    let image = unsafe { image.as_ref() };
    if image.is_some_and(|image| {
        let layouts = [vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL, vk::ImageLayout::GENERAL];
        image.view.is_null()
            || image.create_info.image.is_null()
            || image.create_info.format != vk::Format::R8G8B8A8_UNORM
            || !layouts.contains(&image.layout)
    }) {
        return violation("set_image with an image that RetroArch cannot show");
    }
    *lock(&SHOWN) = image.map(|image| ptr::from_ref(image).expose_provenance());
}

pub extern "C" fn video(data: *const c_void, width: c_uint, height: c_uint, _: usize) {
    let mut state = state();
    state.calls.video += 1;
    if data == abi::HW_FRAME_BUFFER_VALID {
        let geometry = state.av.unwrap().geometry;
        if [width, height] != [geometry.base_width, geometry.base_height] {
            violation(format!("a frame of {width}x{height} under {geometry:?}"));
        }
        if shown_image().is_none() {
            violation("a frame without set_image");
        }
        state.calls.new_frames += 1;
        state.size = [width, height];
    } else if !data.is_null() {
        violation("a frame went through the CPU");
    }
    let skip = state.skipping;
    drop(state);
    if !skip {
        present();
    }
}

/// Reads the current image, as RetroArch does for a frame and again and again while paused.
pub fn present() {
    // What a lost device drew is undefined.
    let image = shown_image().filter(|_| !driver().lost);
    let state = &mut *state();
    state.presented = image.is_some();
    if let (Some(image), Some(gpu)) = (image, &mut state.gpu) {
        gpu.present(&image, state.size);
    }
}
