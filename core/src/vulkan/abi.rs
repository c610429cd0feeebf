//! The parts of `libretro_vulkan.h` and of recent `libretro.h` that `libretro_rs::sys` lacks.

use std::ffi::{c_char, c_uint, c_void};

use ash::vk;

/// The video callback's pointer for "the image given to `set_image`".
pub const HW_FRAME_BUFFER_VALID: *const c_void = std::ptr::without_provenance(usize::MAX);
pub const GET_NEGOTIATION_INTERFACE_SUPPORT: c_uint = 73 | 0x10000;
/// The `interface_type` of both interfaces.
pub const INTERFACE_VULKAN: c_uint = 0;
pub const RENDER_INTERFACE_VERSION: c_uint = 5;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Image {
    pub view: vk::ImageView,
    pub layout: vk::ImageLayout,
    pub create_info: vk::ImageViewCreateInfo<'static>,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub gpu: vk::PhysicalDevice,
    pub device: vk::Device,
    pub queue: vk::Queue,
    pub queue_family: u32,
    pub presentation_queue: vk::Queue,
    pub presentation_queue_family: u32,
}

/// How both interfaces begin.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InterfaceHeader {
    pub interface_type: c_uint,
    pub version: c_uint,
}

pub type CreateDevice = unsafe extern "C" fn(
    context: *mut Context,
    instance: vk::Instance,
    gpu: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    extensions: *const *const c_char,
    extension_count: c_uint,
    layers: *const *const c_char,
    layer_count: c_uint,
    features: *const vk::PhysicalDeviceFeatures,
) -> bool;

pub type CreateDeviceWrapper = unsafe extern "C" fn(
    gpu: vk::PhysicalDevice,
    opaque: *mut c_void,
    info: *const vk::DeviceCreateInfo,
) -> vk::Device;

pub type CreateDevice2 = unsafe extern "C" fn(
    context: *mut Context,
    instance: vk::Instance,
    gpu: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    wrapper: CreateDeviceWrapper,
    opaque: *mut c_void,
) -> bool;

/// Version 2 of the negotiation interface; version 1 ends after `destroy_device`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Negotiation {
    pub header: InterfaceHeader,
    pub get_application_info: Option<unsafe extern "C" fn() -> *const vk::ApplicationInfo<'static>>,
    pub create_device: Option<CreateDevice>,
    pub destroy_device: Option<unsafe extern "C" fn()>,
    /// Always null here, so its arguments are not spelt out.
    pub create_instance: Option<unsafe extern "C" fn()>,
    pub create_device2: Option<CreateDevice2>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct RenderInterface {
    pub header: InterfaceHeader,
    pub handle: *mut c_void,
    pub instance: vk::Instance,
    pub gpu: vk::PhysicalDevice,
    pub device: vk::Device,
    pub get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub queue: vk::Queue,
    pub queue_family: c_uint,
    pub set_image: unsafe extern "C" fn(
        handle: *mut c_void,
        image: *const Image,
        semaphore_count: u32,
        semaphores: *const vk::Semaphore,
        source_queue_family: u32,
    ),
    pub get_sync_index: Option<unsafe extern "C" fn(handle: *mut c_void) -> u32>,
    pub get_sync_index_mask: Option<unsafe extern "C" fn(handle: *mut c_void) -> u32>,
    pub set_command_buffers:
        Option<unsafe extern "C" fn(*mut c_void, u32, *const vk::CommandBuffer)>,
    pub wait_sync_index: Option<unsafe extern "C" fn(handle: *mut c_void)>,
    pub lock_queue: unsafe extern "C" fn(handle: *mut c_void),
    pub unlock_queue: unsafe extern "C" fn(handle: *mut c_void),
    pub set_signal_semaphore: Option<unsafe extern "C" fn(*mut c_void, vk::Semaphore)>,
}

#[cfg(target_pointer_width = "64")]
const _: () = assert!(
    size_of::<Image>() == 96
        && size_of::<Context>() == 48
        && size_of::<Negotiation>() == 48
        && size_of::<RenderInterface>() == 136
);
