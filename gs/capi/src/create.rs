//! Making and destroying a GS, on the host's device or its own.

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::path::PathBuf;
use std::ptr;
use std::sync::Arc;

use ash::vk;
use tessera_ffi::pointers::{self, Extensible, Out, null};
use tessera_ffi::types::TesseraResult;
use tessera_ffi::{Fault, Result, TesseraGs, guard};
use tessera_model::options::Options;
use tessera_vulkan::{Borrowed, Device, DeviceRequest, Gs, QueueLock, Requirements};

/// The least apiVersion of an instance: Vulkan 1.1. No instance extension is needed.
pub const TESSERA_VULKAN_API_VERSION: u32 = 0x401000;

const _: () = assert!(TESSERA_VULKAN_API_VERSION == Requirements::API_VERSION);

/// cbindgen:ignore
type TesseraVkGetInstanceProcAddr = Option<vk::PFN_vkGetInstanceProcAddr>;

/// A host's Vulkan objects. They must outlast the GS.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TesseraVulkan {
    pub size: u32,
    /// Every Vulkan function is loaded through this one.
    pub get_instance_proc_addr: TesseraVkGetInstanceProcAddr,
    pub instance: vk::Instance,
    pub physical_device: vk::PhysicalDevice,
    /// Created with what tessera_get_requirements asks for.
    pub device: vk::Device,
    /// Any queue that computes, and its family.
    pub queue: vk::Queue,
    pub queue_family: u32,
    /// Called around each use of the queue; they must not call Tessera. Both may be NULL if no
    /// other thread uses the queue.
    pub lock_queue: Option<unsafe extern "C" fn(user: *mut c_void)>,
    pub unlock_queue: Option<unsafe extern "C" fn(user: *mut c_void)>,
    pub user: *mut c_void,
}

/// What to create a device with. The pointers last until the thread asks again.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TesseraRequirements {
    pub size: u32,
    /// A family that computes, and does graphics too if any does.
    pub queue_family: u32,
    pub extension_count: u32,
    pub extensions: *const *const c_char,
    pub features: *const vk::PhysicalDeviceFeatures,
}

/// How to make a GS. Every pointer may be NULL.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct TesseraCreateInfo {
    pub size: u32,
    /// The device to borrow. Without one the GS makes its own, and pictures come as pixels.
    pub vulkan: *const TesseraVulkan,
    /// For a device of its own: part of a GPU's name. Without it the most capable is taken.
    pub device_name: *const c_char,
    /// A file that keeps compiled pipelines from run to run.
    pub pipeline_cache: *const c_char,
    /// Options such as "ssaa=8x", ended by NULL.
    pub options: *const *const c_char,
}

// SAFETY: each starts with its size, and holds only numbers and pointers that may be null.
unsafe impl Extensible for TesseraVulkan {}
// SAFETY: as above.
unsafe impl Extensible for TesseraRequirements {}
// SAFETY: as above.
unsafe impl Extensible for TesseraCreateInfo {}

/// The host's lock and unlock functions, and their argument.
struct HostLock([unsafe extern "C" fn(*mut c_void); 2], *mut c_void);

// SAFETY: the callbacks exist to be called from whichever thread uses the queue.
unsafe impl Send for HostLock {}
// SAFETY: as above.
unsafe impl Sync for HostLock {}

impl QueueLock for HostLock {
    fn lock(&self) {
        // SAFETY: the host supplied the function and its argument.
        unsafe { self.0[0](self.1) }
    }

    fn unlock(&self) {
        // SAFETY: as above.
        unsafe { self.0[1](self.1) }
    }
}

fn present<H: vk::Handle + Copy>(name: &str, handle: H) -> Result<H> {
    if handle.is_null() { Err(null(name)) } else { Ok(handle) }
}

impl TesseraVulkan {
    /// The loader, once the instance and GPU are known to be there.
    fn loader(&self) -> Result<vk::PFN_vkGetInstanceProcAddr> {
        present("vulkan->instance", self.instance)?;
        present("vulkan->physical_device", self.physical_device)?;
        self.get_instance_proc_addr.ok_or_else(|| null("vulkan->get_instance_proc_addr"))
    }

    unsafe fn borrow(&self, pipeline_cache: Option<PathBuf>) -> Result<Arc<Device>> {
        let lock: Option<Box<dyn QueueLock>> = match (self.lock_queue, self.unlock_queue) {
            (Some(lock), Some(unlock)) => Some(Box::new(HostLock([lock, unlock], self.user))),
            (None, None) => None,
            _ => return Err(Fault::argument("lock_queue and unlock_queue go together")),
        };
        let host = Borrowed {
            get_instance_proc_addr: self.loader()?,
            instance: self.instance,
            physical_device: self.physical_device,
            device: present("vulkan->device", self.device)?,
            queue: present("vulkan->queue", self.queue)?,
            family: self.queue_family,
            lock,
            floor: false,
            pipeline_cache,
        };
        // SAFETY: the struct's description makes the same demands.
        Ok(unsafe { Device::borrow(host) }?)
    }
}

/// Says what a device on a GPU must be created with, or what the GPU lacks. Of `vulkan`, it needs
/// only get_instance_proc_addr, instance and physical_device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_get_requirements(
    vulkan: *const TesseraVulkan,
    requirements: *mut TesseraRequirements,
) -> TesseraResult {
    thread_local! {
        static KEPT: RefCell<(Vec<*const c_char>, vk::PhysicalDeviceFeatures)> = RefCell::default();
    }
    guard("tessera_get_requirements", || {
        // SAFETY: the caller's promise.
        let (out, vulkan, instance) = unsafe {
            let vulkan = pointers::read("vulkan", vulkan)?;
            let loader = ash::StaticFn { get_instance_proc_addr: vulkan.loader()? };
            let out = Out::sized("requirements", requirements)?;
            (out, vulkan, ash::Instance::load(&loader, vulkan.instance))
        };
        let needs = Requirements::of(&instance, vulkan.physical_device)?;
        KEPT.with_borrow_mut(|kept| {
            *kept = (needs.extensions.iter().map(|name| name.as_ptr()).collect(), needs.features);
            out.set(TesseraRequirements {
                size: TesseraRequirements::SIZE,
                queue_family: needs.queue_family,
                extension_count: kept.0.len() as u32,
                extensions: kept.0.as_ptr(),
                features: &kept.1,
            });
        });
        Ok(())
    })
}

unsafe fn parse_options(list: *const *const c_char) -> Result<Options> {
    // SAFETY: the list is null, or C strings up to a null.
    let item = |index| unsafe { pointers::text(*list.as_ref().map(|_| &*list.add(index))?) };
    (0..).map_while(item).try_fold(Options::default(), |options, text| {
        let malformed = || Fault::argument(format_args!("the option {text:?} is not KEY=VALUE"));
        let (key, value) = text.split_once('=').ok_or_else(malformed)?;
        Ok(options.with(key, value)?)
    })
}

/// Makes a GS just switched on, with its pipelines built. `info` may be NULL. After a failure,
/// `*gs` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_create(
    info: *const TesseraCreateInfo,
    gs: *mut *mut TesseraGs,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    guard("tessera_create", || unsafe {
        let out = Out::new("gs", gs)?;
        out.set(ptr::null_mut());
        let info = pointers::read_optional("info", info)?.unwrap_or_default();
        let options = parse_options(info.options)?;
        let pipeline_cache = pointers::path(info.pipeline_cache);
        let device = match pointers::read_optional("vulkan", info.vulkan)? {
            Some(vulkan) => vulkan.borrow(pipeline_cache)?,
            None => {
                let name = pointers::text(info.device_name);
                Device::headless(&DeviceRequest { name, floor: false, pipeline_cache })?
            }
        };
        out.set(Box::into_raw(Box::new(TesseraGs::new(Some(Gs::new(device, &options)?)))));
        Ok(())
    })
}

/// Completes any recording, waits for the GS's own work and frees it. The host's work on its images
/// must have finished. NULL is accepted, and TESSERA_ERROR_FILE concerns only the recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_destroy(gs: *mut TesseraGs) -> TesseraResult {
    guard("tessera_destroy", || {
        if gs.is_null() {
            return Ok(());
        }
        // SAFETY: the caller's promise; `tessera_create` boxed the handle.
        unsafe { TesseraGs::destroy(gs, crate::dump::stop_recording) }
    })
}
