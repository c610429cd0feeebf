//! The mock frontend's own use of Vulkan: negotiating a device, and reading the core's images.

use std::ffi::{CStr, c_void};
use std::sync::{Condvar, Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::{env, iter, ptr, slice};

use ash::vk::{self, Handle};

use super::{Capabilities, abi, driver, lock, recycling, violation};

/// Stands for the swapchain extension, which a machine with no display may lack.
const REQUIRED_EXTENSION: &CStr = ash::khr::maintenance1::NAME;
const READBACK_BYTES: u64 = 32 << 20;

/// One instance serves every test, since loading a driver and the layer is slow.
pub struct Shared {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub is_cpu: bool,
    gpu: vk::PhysicalDevice,
}

pub fn shared() -> &'static Shared {
    static SHARED: OnceLock<Shared> = OnceLock::new();
    // SAFETY: each create-info outlives its call, and nothing made here is ever destroyed.
    SHARED.get_or_init(|| unsafe {
        let entry = ash::Entry::load().expect("a Vulkan loader");
        let validate = env::var_os("TESSERA_VALIDATE").is_some_and(|value| !value.is_empty());
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
        let extensions = [ash::ext::debug_utils::NAME.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if validate {
            info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);
            info = info.push_next(&mut checks);
        }
        let instance = entry.create_instance(&info, None).expect("a Vulkan instance");
        if validate {
            use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::WARNING | Severity::ERROR)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(report));
            let utils = ash::ext::debug_utils::Instance::new(&entry, &instance);
            utils.create_debug_utils_messenger(&info, None).unwrap();
        }
        let is_cpu = |&gpu: &_| {
            instance.get_physical_device_properties(gpu).device_type == vk::PhysicalDeviceType::CPU
        };
        let gpus = instance.enumerate_physical_devices().unwrap();
        let gpu = gpus.into_iter().min_by_key(is_cpu).expect("a Vulkan device");
        let properties = instance.get_physical_device_properties(gpu);
        eprintln!("mock frontend on {:?}", properties.device_name_as_c_str().unwrap());
        Shared { is_cpu: is_cpu(&gpu), entry, instance, gpu }
    })
}

unsafe extern "system" fn report(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data.
    violation(format!("validation: {:?}", unsafe { (*data).message_as_c_str() }));
    vk::FALSE
}

static QUEUE_HOLDER: Mutex<Option<ThreadId>> = Mutex::new(None);
static QUEUE_RELEASED: Condvar = Condvar::new();

pub fn holds_queue_lock() -> bool {
    *lock(&QUEUE_HOLDER) == Some(thread::current().id())
}

pub extern "C" fn lock_queue(_: *mut c_void) {
    if holds_queue_lock() {
        return violation("lock_queue twice");
    }
    let holder = QUEUE_RELEASED.wait_while(lock(&QUEUE_HOLDER), |holder| holder.is_some());
    *holder.unwrap() = Some(thread::current().id());
}

pub extern "C" fn unlock_queue(_: *mut c_void) {
    if !holds_queue_lock() {
        violation("unlock_queue without lock_queue");
    }
    *lock(&QUEUE_HOLDER) = None;
    QUEUE_RELEASED.notify_one();
}

/// Waits for `queue`, whose lock the caller holds.
pub fn drain(queue: vk::Queue) {
    let Shared { entry, instance, .. } = shared();
    // SAFETY: the name stands for that type, and the queue belongs to the instance.
    unsafe {
        let function = entry.get_instance_proc_addr(instance.handle(), c"vkQueueWaitIdle".as_ptr());
        std::mem::transmute_copy::<_, vk::PFN_vkQueueWaitIdle>(&function)(queue).result().unwrap();
    }
}

/// # Safety
/// `info` must be valid for `vkCreateDevice`.
unsafe fn extensions(info: &vk::DeviceCreateInfo) -> Vec<&'static CStr> {
    let names = 0..info.enabled_extension_count as usize;
    // SAFETY: the caller's promise; the names are used only while `info` lives.
    names.map(|i| unsafe { CStr::from_ptr(*info.pp_enabled_extension_names.add(i)) }).collect()
}

/// Under version 1 the core itself must enable what the frontend asked for.
///
/// # Safety
/// `info` must be valid for `vkCreateDevice`.
pub unsafe fn check_frontend_requirements(info: &vk::DeviceCreateInfo) {
    // SAFETY: the caller's promise covers the chain, the features and the names.
    let (features, extensions) = unsafe {
        let first = info.p_next.cast::<vk::BaseInStructure>().as_ref();
        let chained = iter::successors(first, |link| link.p_next.as_ref())
            .find(|link| link.s_type == vk::StructureType::PHYSICAL_DEVICE_FEATURES_2)
            .map(|link| &(*ptr::from_ref(link).cast::<vk::PhysicalDeviceFeatures2>()).features);
        (info.p_enabled_features.as_ref().or(chained), extensions(info))
    };
    if features.is_none_or(|features| features.independent_blend == vk::FALSE) {
        violation("the device lacks a feature that the frontend requires");
    }
    if extensions.iter().filter(|&&name| name == REQUIRED_EXTENSION).count() != 1 {
        violation("the device must name the frontend's extension once");
    }
}

unsafe extern "C" fn create_device_wrapper(
    gpu: vk::PhysicalDevice,
    made: *mut c_void,
    info: *const vk::DeviceCreateInfo,
) -> vk::Device {
    // SAFETY: the core passes a valid create-info, and the pointer that `Gpu::negotiate` gave it.
    unsafe {
        let mut names = extensions(&*info);
        names.retain(|&name| name != REQUIRED_EXTENSION);
        let names: Vec<_> = names.iter().chain([&REQUIRED_EXTENSION]).map(|n| n.as_ptr()).collect();
        let info = (*info).enabled_extension_names(&names);
        *made.cast() = recycling::device(|| {
            let device = shared().instance.create_device(gpu, &info, None);
            device.map_or(vk::Device::null(), |device| device.handle())
        });
        *made.cast()
    }
}

/// A negotiated device, with what it takes to read an image.
pub struct Gpu {
    pub context: abi::Context,
    device: ash::Device,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    /// The size of the image that was last read.
    size: [u32; 2],
}

impl Gpu {
    pub fn negotiate(negotiation: abi::Negotiation, capabilities: Capabilities) -> Self {
        let Shared { instance, gpu, .. } = shared();
        let offered = if capabilities.offers_gpu { *gpu } else { vk::PhysicalDevice::null() };
        let (handle, surface) = (instance.handle(), vk::SurfaceKHR::null());
        let mut context = abi::Context::default();
        let loader = driver::instance_proc_addr;
        // SAFETY: the calls follow `libretro_vulkan.h`.
        unsafe {
            let application = &*negotiation.get_application_info.expect("application info")();
            assert_eq!(application.api_version, vk::API_VERSION_1_1);
            let create = negotiation.create_device.expect("create_device");
            let accepted = if capabilities.negotiation == 1 {
                let features = vk::PhysicalDeviceFeatures::default().independent_blend(true);
                let (name, no) = (&REQUIRED_EXTENSION.as_ptr(), ptr::null());
                create(&mut context, handle, offered, surface, loader, name, 1, no, 0, &features)
            } else {
                let create = negotiation.create_device2.expect("create_device2");
                let mut made = vk::Device::null();
                let (wrapper, opaque) = (create_device_wrapper, (&raw mut made).cast());
                let done = create(&mut context, handle, offered, surface, loader, wrapper, opaque);
                assert_eq!(context.device, made, "the device must come from the wrapper");
                done
            };
            assert!(accepted, "a refusal crashes RetroArch");
            assert!(offered.is_null() || context.gpu == offered, "the offered GPU must be used");
            let families = instance.get_physical_device_queue_family_properties(context.gpu);
            let abilities = families[context.queue_family as usize].queue_flags;
            assert!(abilities.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE));
            assert_eq!(context.presentation_queue, context.queue);
            assert_eq!(context.presentation_queue_family, context.queue_family);
            Self::adopt(context).unwrap()
        }
    }

    /// # Safety
    /// `context` must describe a live device of the shared instance.
    unsafe fn adopt(context: abi::Context) -> ash::prelude::VkResult<Self> {
        let instance = &shared().instance;
        // SAFETY: the caller's promise; each create-info outlives its call.
        unsafe {
            let device = ash::Device::load(instance.fp_v1_0(), context.device);
            let info = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
                .queue_family_index(context.queue_family);
            let pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?[0];
            let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
            let fence = device.create_fence(&info, None)?;
            let info = vk::BufferCreateInfo::default().usage(vk::BufferUsageFlags::TRANSFER_DST);
            let buffer = device.create_buffer(&info.size(READBACK_BYTES), None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let kinds = instance.get_physical_device_memory_properties(context.gpu).memory_types;
            let host =
                vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let fits = |&i: &u32| {
                needs.memory_type_bits >> i & 1 != 0
                    && kinds[i as usize].property_flags.contains(host)
            };
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index((0..32).find(fits).unwrap());
            let memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            Ok(Self { context, device, pool, commands, fence, buffer, memory, size: [0; 2] })
        }
    }

    /// Starts to read `image` where a fragment shader would, and leaves the work in flight.
    pub fn present(&mut self, image: &abi::Image, size: [u32; 2]) {
        use vk::{AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
        assert!(u64::from(size[0] * size[1] * 4) <= READBACK_BYTES);
        self.size = size;
        let Self { ref device, commands, fence, .. } = *self;
        let general = image.layout == Layout::GENERAL;
        let reading = if general { Layout::GENERAL } else { Layout::TRANSFER_SRC_OPTIMAL };
        let transition = |from, to, access| {
            vk::ImageMemoryBarrier::default()
                .image(image.create_info.image)
                .subresource_range(image.create_info.subresource_range)
                .old_layout(from)
                .new_layout(to)
                .dst_access_mask(access)
        };
        let aspect = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let region = vk::BufferImageCopy::default()
            .image_subresource(aspect.layer_count(1))
            .image_extent(vk::Extent3D { width: size[0], height: size[1], depth: 1 });
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(Access::TRANSFER_WRITE)
            .dst_access_mask(Access::HOST_READ | Access::TRANSFER_WRITE);
        // SAFETY: the fence guards the command buffer, and the validation layer checks the image.
        unsafe {
            let barrier = |from, to, memory: &[_], images: &[_]| {
                let flags = vk::DependencyFlags::empty();
                device.cmd_pipeline_barrier(commands, from, to, flags, memory, &[], images);
            };
            device.wait_for_fences(&[fence], true, u64::MAX).unwrap();
            device.reset_fences(&[fence]).unwrap();
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            let before = transition(image.layout, reading, Access::TRANSFER_READ);
            barrier(Stage::FRAGMENT_SHADER, Stage::TRANSFER, &[], &[before]);
            let source = image.create_info.image;
            device.cmd_copy_image_to_buffer(commands, source, reading, self.buffer, &[region]);
            let after = transition(reading, image.layout, Access::SHADER_READ);
            barrier(Stage::TRANSFER, Stage::FRAGMENT_SHADER, &[], &[after]);
            barrier(Stage::TRANSFER, Stage::HOST | Stage::TRANSFER, &[to_host], &[]);
            device.end_command_buffer(commands).unwrap();
            let submit = vk::SubmitInfo::default().command_buffers(slice::from_ref(&commands));
            lock_queue(ptr::null_mut());
            device.queue_submit(self.context.queue, &[submit], fence).unwrap();
            unlock_queue(ptr::null_mut());
        }
    }

    /// The size and RGBA bytes of the image last presented.
    pub fn pixels(&self) -> ([u32; 2], Vec<u8>) {
        // SAFETY: the fence says that the copy is complete, and `present` checked its size.
        unsafe {
            self.device.wait_for_fences(&[self.fence], true, u64::MAX).unwrap();
            let flags = vk::MemoryMapFlags::empty();
            let mapped = self.device.map_memory(self.memory, 0, vk::WHOLE_SIZE, flags).unwrap();
            let bytes = (self.size[0] * self.size[1] * 4) as usize;
            let pixels = slice::from_raw_parts(mapped.cast(), bytes).to_vec();
            self.device.unmap_memory(self.memory);
            (self.size, pixels)
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: the frontend owns the device, and nothing is in use after the wait.
        unsafe {
            self.device.device_wait_idle().unwrap();
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
            self.device.destroy_fence(self.fence, None);
            self.device.destroy_command_pool(self.pool, None);
            if !recycling::is_on() {
                self.device.destroy_device(None);
            }
        }
    }
}
