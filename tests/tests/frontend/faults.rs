//! A frontend or a GPU that cannot do the job gets a message that names the cause, and lives.

use std::fs;

use ash::vk::{self, PhysicalDeviceProperties};
use tessera_tests::mock::{Capabilities, Frontend, driver, state};

use crate::scene::{NATIVE, Rate, SHORT};

#[test]
fn a_frontend_without_vulkan_is_told_so() {
    let mut frontend = Frontend::new(Capabilities { vulkan: false, ..Capabilities::default() });
    assert!(!frontend.load(None));
    assert!(frontend.take_messages().contains("needs Vulkan"));
}

#[test]
fn each_missing_requirement_is_named_again_and_again() {
    type Change = fn(&mut PhysicalDeviceProperties);
    let cases: [(&str, Change); 6] = [
        ("Vulkan 1.1", |gpu| gpu.api_version = vk::API_VERSION_1_0),
        ("SharedMemorySize", |gpu| gpu.limits.max_compute_shared_memory_size = 1024),
        ("WorkGroupInvocations", |gpu| gpu.limits.max_compute_work_group_invocations = 64),
        ("StorageBuffers", |gpu| gpu.limits.max_per_stage_descriptor_storage_buffers = 2),
        ("StorageBufferRange", |gpu| gpu.limits.max_storage_buffer_range = 1 << 20),
        ("ImageDimension2D", |gpu| gpu.limits.max_image_dimension2_d = 1024),
    ];
    for (negotiation, (cause, change)) in [1, 2].into_iter().cycle().zip(cases) {
        let mut frontend = Frontend::new(Capabilities { negotiation, ..Capabilities::default() });
        driver().faults.properties = Some(change);
        frontend.start(None);
        for _ in 0..2 {
            for _ in 0..360 {
                let calls = frontend.run();
                assert!(calls.new_frames == 0 && !calls.sound.is_empty());
            }
            let messages = frontend.take_messages();
            assert!(messages.contains(cause), "{cause}: {messages}");
        }
    }
}

#[test]
fn scarce_memory_lowers_the_rate_and_keeps_local_memory() {
    let mut frontend = SHORT.start(Capabilities::default(), NATIVE);
    (0..2).for_each(|frame| SHORT.expect(&mut frontend, NATIVE, frame));
    let native_bytes = driver().memory_bytes();
    driver().faults.memory_budget = Some(native_bytes);
    let dearest = Rate { samples: 8, scale: 2 };
    dearest.choose(&mut frontend);
    frontend.run();
    let (messages, picture) = (frontend.take_messages(), frontend.picture().unwrap());
    assert!(messages.contains("out of GPU memory; falling back to"), "{messages}");
    assert_eq!(dearest.and_below().skip(1).find_map(|rate| SHORT.find(rate, &picture)), Some(2));

    driver().faults.memory_budget = Some(1 << 20);
    frontend.toggle_fullscreen();
    assert_eq!(frontend.run().new_frames, 0);
    assert!(frontend.take_messages().contains("out of GPU memory for"));

    // Another program frees its memory, and play goes on by itself.
    NATIVE.choose(&mut frontend);
    frontend.run();
    driver().faults.memory_budget = None;
    assert!((0..360).any(|_| frontend.run().new_frames == 1));
    assert_eq!(SHORT.find(NATIVE, &frontend.picture().unwrap()), Some(3));
}

#[test]
fn a_lost_device_is_reported_and_a_state_brings_play_back() {
    let mut frontend = SHORT.start(Capabilities::default(), NATIVE);
    SHORT.expect(&mut frontend, NATIVE, 0);
    let state = frontend.save_state().unwrap();
    driver().faults.submissions_left = Some(0);
    assert!((0..4).any(|_| frontend.run().new_frames == 0));
    assert!(frontend.take_messages().contains("device was lost"));
    assert!(frontend.load_state(&state));
    frontend.toggle_fullscreen();
    SHORT.expect(&mut frontend, NATIVE, 1);
}

#[test]
fn the_pipeline_cache_is_kept_in_the_save_folder_and_ignored_if_damaged() {
    let mut frontend = SHORT.start(Capabilities::default(), NATIVE);
    assert_eq!(driver().initial_cache_bytes, 0);
    frontend.toggle_fullscreen();
    assert_ne!(driver().initial_cache_bytes, 0);
    frontend.destroy_context();
    let folder = frontend.path("saves/tessera");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a temporary file is left");
    let mut bytes = fs::read(folder.join("pipelines.bin")).unwrap();
    bytes[20] ^= 1;
    fs::write(folder.join("pipelines.bin"), bytes).unwrap();
    frontend.create_context();
    assert_eq!(driver().initial_cache_bytes, 0);

    // With a cold cache, no frame builds a pipeline, whatever it is the first to draw.
    driver().pipelines_on.clear();
    (0..SHORT.frames).for_each(|frame| SHORT.expect(&mut frontend, NATIVE, frame));
    assert!(!driver().pipelines_on.contains(&std::thread::current().id()));
    assert!(state().log.iter().any(|(_, line)| line.starts_with("rendering on")));
}

#[test]
fn a_driver_that_draws_nothing_is_named() {
    for broken in [false, true] {
        let mut frontend = Frontend::new(Capabilities::default());
        driver().faults.broken_shaders = broken;
        frontend.start(Some(&SHORT.write(&frontend.path("scene.gs.zst"))));
        frontend.run();
        assert_eq!(frontend.take_messages().contains("failed a test draw"), broken);
    }
}

/// A second instance for run-ahead steals `context_destroy` from the first.
#[test]
fn unloading_without_context_destroy_waits_for_the_frontend_and_frees_everything() {
    let mut frontend = SHORT.start(Capabilities::default(), NATIVE);
    frontend.run();
    assert!(!driver().live_objects().is_empty());
    frontend.repeat();
    frontend.unload(false);
    assert!(driver().live_objects().is_empty());
}

#[test]
fn a_context_that_goes_unannounced_is_never_touched_again() {
    let mut frontend = SHORT.start(Capabilities::default(), NATIVE);
    (0..2).for_each(|frame| SHORT.expect(&mut frontend, NATIVE, frame));
    frontend.replace_context_unannounced();
    SHORT.expect(&mut frontend, NATIVE, 0);
    assert!(frontend.take_messages().contains("lost with the GPU"));
}
