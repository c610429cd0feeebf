//! Stands between the core and the Vulkan driver, to count objects, check locking and inject faults.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute_copy;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard};

use ash::vk::{self, Handle};

use super::{gpu, recycling, violation};

/// What goes wrong.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    /// This many more calls that allocate succeed, and the next fails.
    pub allocations_left: Option<u32>,
    /// This many more submissions succeed, and the next loses the device.
    pub submissions_left: Option<u32>,
    /// The most bytes of device memory that the core may hold.
    pub memory_budget: Option<u64>,
    /// Compute shaders do nothing.
    pub broken_shaders: bool,
    /// Falsifies what the GPU says of itself.
    pub properties: Option<fn(&mut vk::PhysicalDeviceProperties)>,
}

#[derive(Default)]
pub struct Driver {
    pub faults: Faults,
    pub lost: bool,
    /// Faults injected so far.
    pub injected: u32,
    /// The thread that built each pipeline so far.
    pub pipelines_on: Vec<std::thread::ThreadId>,
    /// The bytes of data that the last pipeline cache began with.
    pub initial_cache_bytes: usize,
    /// The core's objects, by hook and handle, with the bytes that each holds.
    live: HashMap<(usize, u64), u64>,
}

impl Driver {
    pub fn live_objects(&self) -> Vec<&'static CStr> {
        self.live.keys().map(|&(hook, _)| HOOKS[hook].0).collect()
    }

    /// The core's objects have gone with their device, and it must not touch them again.
    pub(super) fn forget_objects(&mut self) {
        self.live.clear();
    }

    pub fn memory_bytes(&self) -> u64 {
        self.live.values().sum()
    }

    fn allocation_fails(&mut self, bytes: u64) -> bool {
        let over = |budget| bytes > 0 && self.memory_bytes() + bytes > budget;
        let fails = self.faults.memory_budget.is_some_and(over)
            || count_down(&mut self.faults.allocations_left);
        self.injected += u32::from(fails);
        fails
    }

    fn add(&mut self, hook: usize, handle: u64, bytes: u64) {
        self.live.insert((hook, handle), bytes);
    }
}

fn count_down(left: &mut Option<u32>) -> bool {
    let reached = *left == Some(0);
    *left = left.and_then(|left| left.checked_sub(1));
    reached
}

pub fn driver() -> MutexGuard<'static, Driver> {
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);
    super::lock(&DRIVER)
}

struct Hook(&'static CStr, *const ());

// SAFETY: the pointer is to a function.
unsafe impl Sync for Hook {}

/// Each hook is told its own index, under which [`REAL`] keeps the driver's function.
/// An object's destructor directly follows its constructor.
macro_rules! hooks {
    ($($index:literal $name:literal $hook:ident,)*) => {
        static HOOKS: &[Hook] = &[$(Hook($name, $hook::<$index> as *const ()),)*];
        const _: () = {
            let mut next = 0;
            $(assert!(next == $index); next += 1;)*
            assert!(next <= HOOK_SLOTS);
        };
    };
}

#[rustfmt::skip]
hooks! {
    0 c"vkAllocateMemory" create,             1 c"vkFreeMemory" destroy,
    2 c"vkCreatePipelineCache" create,        3 c"vkDestroyPipelineCache" destroy,
    4 c"vkCreateBuffer" create,               5 c"vkDestroyBuffer" destroy,
    6 c"vkCreateBufferView" create,           7 c"vkDestroyBufferView" destroy,
    8 c"vkCreateImage" create,                9 c"vkDestroyImage" destroy,
    10 c"vkCreateImageView" create,           11 c"vkDestroyImageView" destroy,
    12 c"vkCreateSampler" create,             13 c"vkDestroySampler" destroy,
    14 c"vkCreateFence" create,               15 c"vkDestroyFence" destroy,
    16 c"vkCreateSemaphore" create,           17 c"vkDestroySemaphore" destroy,
    18 c"vkCreateQueryPool" create,           19 c"vkDestroyQueryPool" destroy,
    20 c"vkCreateCommandPool" create,         21 c"vkDestroyCommandPool" destroy,
    22 c"vkCreateDescriptorPool" create,      23 c"vkDestroyDescriptorPool" destroy,
    24 c"vkCreateDescriptorSetLayout" create, 25 c"vkDestroyDescriptorSetLayout" destroy,
    26 c"vkCreatePipelineLayout" create,      27 c"vkDestroyPipelineLayout" destroy,
    28 c"vkCreateShaderModule" create,        29 c"vkDestroyShaderModule" destroy,
    30 c"vkCreateComputePipelines" create_pipelines, 31 c"vkDestroyPipeline" destroy,
    32 c"vkAllocateCommandBuffers" allocate,  33 c"vkAllocateDescriptorSets" allocate,
    34 c"vkQueueSubmit" submit,
    35 c"vkQueueWaitIdle" wait_idle,          36 c"vkDeviceWaitIdle" wait_idle,
    37 c"vkWaitForFences" wait_for_fences,    38 c"vkGetFenceStatus" fence_status,
    39 c"vkGetPhysicalDeviceProperties" properties,
    40 c"vkGetPhysicalDeviceProperties2" properties2,
    41 c"vkCreateDevice" create_device,       42 c"vkDestroyDevice" destroy_device,
    43 c"vkGetDeviceProcAddr" device_proc_addr,  44 c"vkCmdDispatch" dispatch,
}

const MEMORY: usize = 0;
const PIPELINE_CACHE: usize = 2;
const SHADER_MODULE: usize = 28;
const PIPELINE: usize = 30;
const HOOK_SLOTS: usize = 64;
const OUT_OF_MEMORY: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
const LOST: vk::Result = vk::Result::ERROR_DEVICE_LOST;

static REAL: [AtomicPtr<()>; HOOK_SLOTS] = [const { AtomicPtr::new(ptr::null_mut()) }; HOOK_SLOTS];

/// Calls the driver's function for hook `$index` with the hook's own arguments.
macro_rules! real {
    ($index:expr, $($argument:ident),*) => {{
        let pointer = REAL[$index].load(Ordering::Relaxed);
        // SAFETY: `intercept` stored the function before the core could know its hook, which has
        // the same signature.
        unsafe {
            transmute_copy::<_, unsafe extern "system" fn($(real!(@ $argument)),*) -> _>(&pointer)(
                $($argument),*
            )
        }
    }};
    (@ $argument:ident) => { _ };
}

fn intercept(name: *const c_char, function: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    // SAFETY: Vulkan requires a C string.
    let name = unsafe { CStr::from_ptr(name) };
    let Some(index) = HOOKS.iter().position(|hook| hook.0 == name) else { return function };
    REAL[index].store(function? as *mut (), Ordering::Relaxed);
    // SAFETY: the hook is a function with the signature that its name stands for.
    unsafe { transmute_copy(&HOOKS[index].1) }
}

pub extern "system" fn instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are the core's own.
    intercept(name, unsafe { gpu::shared().entry.get_instance_proc_addr(instance, name) })
}

extern "system" fn device_proc_addr<const N: usize>(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    intercept(name, real!(N, device, name))
}

unsafe extern "system" fn create<const N: usize>(
    device: vk::Device,
    info: *const c_void,
    allocator: *const c_void,
    handle: *mut u64,
) -> vk::Result {
    let mut bytes = 0;
    // SAFETY: `info` is the create-info of hook `N`.
    unsafe {
        if N == MEMORY {
            bytes = (*info.cast::<vk::MemoryAllocateInfo>()).allocation_size;
        } else if N == PIPELINE_CACHE {
            let info = *info.cast::<vk::PipelineCacheCreateInfo>();
            driver().initial_cache_bytes = info.initial_data_size;
        }
    }
    if driver().allocation_fails(bytes) {
        return OUT_OF_MEMORY;
    }
    let result = real!(N, device, info, allocator, handle);
    if result == vk::Result::SUCCESS {
        // SAFETY: the driver has written the handle.
        let handle = unsafe { *handle };
        driver().add(N, handle, bytes);
        if N == SHADER_MODULE {
            // SAFETY: `info` is the create-info of this hook.
            unsafe { recycling::note_module(handle, &*info.cast()) };
        }
    }
    result
}

unsafe extern "system" fn create_pipelines<const N: usize>(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: *const c_void,
    handles: *mut u64,
) -> vk::Result {
    let mut result = vk::Result::SUCCESS;
    for index in 0..count as usize {
        // SAFETY: there are `count` create-infos, and room for as many handles.
        let (info, handle) = unsafe { (&*infos.add(index), &mut *handles.add(index)) };
        if driver().allocation_fails(0) {
            (*handle, result) = (0, OUT_OF_MEMORY);
            continue;
        }
        let create = || {
            let (one, mut made) = (1u32, 0u64);
            let out = &raw mut made;
            let _: vk::Result = real!(N, device, cache, one, info, allocator, out);
            made
        };
        // SAFETY: Vulkan requires a valid create-info.
        *handle = unsafe { recycling::pipeline(info, create) };
        if *handle == 0 {
            violation("the driver cannot build a pipeline");
            return vk::Result::ERROR_UNKNOWN;
        }
        let mut driver = driver();
        driver.add(N, *handle, 0);
        driver.pipelines_on.push(std::thread::current().id());
    }
    result
}

extern "system" fn destroy<const N: usize>(
    device: vk::Device,
    handle: u64,
    allocator: *const c_void,
) {
    if handle != 0 && driver().live.remove(&(N - 1, handle)).is_none() {
        return violation(format!("{:?} on an object that the core does not own", HOOKS[N].0));
    }
    if super::shown_image().is_some_and(|image| {
        HOOKS[N].0 == c"vkDestroyImage" && image.create_info.image.as_raw() == handle
            || HOOKS[N].0 == c"vkDestroyImageView" && image.view.as_raw() == handle
    }) {
        violation("the core destroyed the image that the frontend is showing");
    }
    if !(N == PIPELINE + 1 && recycling::keep_pipeline(handle)) {
        real!(N, device, handle, allocator)
    }
}

/// For what is freed with its pool.
extern "system" fn allocate<const N: usize>(
    device: vk::Device,
    info: *const c_void,
    handles: *mut c_void,
) -> vk::Result {
    if driver().allocation_fails(0) { OUT_OF_MEMORY } else { real!(N, device, info, handles) }
}

extern "system" fn dispatch<const N: usize>(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    if !driver().faults.broken_shaders {
        real!(N, commands, x, y, z)
    }
}

fn require_queue_lock(hook: usize) {
    if !gpu::holds_queue_lock() {
        violation(format!("{:?} without lock_queue", HOOKS[hook].0));
    }
}

extern "system" fn submit<const N: usize>(
    queue: vk::Queue,
    count: u32,
    infos: *const c_void,
    fence: vk::Fence,
) -> vk::Result {
    require_queue_lock(N);
    let mut driver = driver();
    if !driver.lost && count_down(&mut driver.faults.submissions_left) {
        (driver.lost, driver.injected) = (true, driver.injected + 1);
    }
    if driver.lost {
        // Nothing is in use on a lost device, and the validation layer must agree.
        gpu::drain(queue);
        return LOST;
    }
    drop(driver);
    real!(N, queue, count, infos, fence)
}

extern "system" fn wait_idle<const N: usize>(queue_or_device: *mut c_void) -> vk::Result {
    require_queue_lock(N);
    let result = real!(N, queue_or_device);
    if driver().lost { LOST } else { result }
}

extern "system" fn wait_for_fences<const N: usize>(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    if driver().lost {
        return LOST;
    }
    // A fence that was never submitted fails the test instead of hanging it.
    let limit = timeout.min(120_000_000_000);
    let result = real!(N, device, count, fences, all, limit);
    if result == vk::Result::TIMEOUT && limit < timeout {
        violation("the core waited for a fence that is never signalled");
        return LOST;
    }
    result
}

extern "system" fn fence_status<const N: usize>(
    device: vk::Device,
    fence: vk::Fence,
) -> vk::Result {
    if driver().lost { LOST } else { real!(N, device, fence) }
}

fn falsify(properties: &mut vk::PhysicalDeviceProperties) {
    if let Some(change) = driver().faults.properties {
        change(properties);
    }
}

unsafe extern "system" fn properties<const N: usize>(
    gpu: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties,
) {
    let () = real!(N, gpu, out);
    // SAFETY: the driver has filled it in.
    falsify(unsafe { &mut *out });
}

unsafe extern "system" fn properties2<const N: usize>(
    gpu: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2,
) {
    let () = real!(N, gpu, out);
    // SAFETY: the driver has filled it in.
    falsify(unsafe { &mut (*out).properties });
}

unsafe extern "system" fn create_device<const N: usize>(
    gpu: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const c_void,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: Vulkan requires a valid create-info.
    unsafe { gpu::check_frontend_requirements(&*info) };
    let mut result = vk::Result::SUCCESS;
    let made = recycling::device(|| {
        let mut made = vk::Device::null();
        let out = &raw mut made;
        result = real!(N, gpu, info, allocator, out);
        made
    });
    // SAFETY: there is room for the handle.
    unsafe { device.write(made) };
    result
}

extern "system" fn destroy_device<const N: usize>(_: vk::Device, _: *const c_void) {
    violation("the core destroyed the frontend's device");
}
