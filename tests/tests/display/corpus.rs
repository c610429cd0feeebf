//! Whole scenes at output scale 2 and 4, against their native pictures.
//!
//! `TESSERA_CASES=rain,menu` keeps the long test to scenes whose names contain one of the words.

use std::fs;
use std::path::Path;

use tessera_dump::{Player, Step};
use tessera_tests::corpus;
use tessera_vulkan::Picture;

use crate::rig::*;

fn last_picture(dump: &Path, changes: &str) -> Picture {
    let (mut rig, mut player) = (Rig::new(changes), Player::open(dump).unwrap());
    while player.next_frame(&mut *rig).unwrap() == Step::Frame {
        rig.vsync(player.privileged()).unwrap();
    }
    rig.read_frame().unwrap()
}

/// An enlarged picture beside the native one.
struct Comparison {
    native: Picture,
    enlarged: Picture,
    scale: u32,
}

impl Comparison {
    fn at_scales<const N: usize>(dump: &Path, scales: [u32; N]) -> [Self; N] {
        let native = last_picture(dump, "ssaa=1x");
        scales.map(|scale| {
            let enlarged = last_picture(dump, &format!("scale={scale}x"));
            assert_eq!(
                [enlarged.width, enlarged.height],
                [native.width, native.height].map(|n| n * scale)
            );
            Self { native: native.clone(), enlarged, scale }
        })
    }

    fn block(&self, x: u32, y: u32) -> impl Iterator<Item = u32> {
        let scale = self.scale;
        points(scale, scale).map(move |(i, j)| rgb(&self.enlarged, x * scale + i, y * scale + j))
    }

    /// How far the box-filtered picture lies from the native one, in native pixels: the whole
    /// shift with the least squared error, refined by a parabola through its neighbours.
    fn shift(&self) -> [f64; 2] {
        let Picture { width, height, .. } = self.native;
        let luma = |color: u32| f64::from(color.to_le_bytes().map(u32::from).iter().sum::<u32>());
        let mean = |(x, y)| self.block(x, y).map(luma).sum::<f64>() / f64::from(self.scale.pow(2));
        let filtered: Vec<_> = points(width, height).map(mean).collect();
        let error = |[dx, dy]: [u32; 2]| -> f64 {
            let difference = |(x, y)| {
                luma(rgb(&self.native, x + 1, y + 1))
                    - filtered[((y + dy) * width + x + dx) as usize]
            };
            points(width - 2, height - 2).map(|at| difference(at).powi(2)).sum()
        };
        let centre = error([1, 1]);
        [[[0, 1], [2, 1]], [[1, 0], [1, 2]]].map(|neighbours| {
            let [before, after] = neighbours.map(error);
            assert!(centre <= before.min(after), "the picture has moved by a whole pixel");
            if centre == 0.0 {
                0.0
            } else {
                (before - after) / (2.0 * (before + after - 2.0 * centre))
            }
        })
    }

    /// The share of the native pixels in a rectangle that are not simply enlarged.
    fn changed(&self, [x0, y0]: [u32; 2], [width, height]: [u32; 2]) -> f64 {
        let differs = |(x, y)| self.block(x, y).any(|color| color != rgb(&self.native, x, y));
        let count = points(width, height).filter(|&(x, y)| differs((x0 + x, y0 + y))).count();
        count as f64 / f64::from(width * height)
    }

    /// The share of native pixels whose enlargement holds a contrast of more than 8 levels.
    fn detail(&self) -> f64 {
        let contrast = |&(x, y): &(u32, u32)| {
            let green = || self.block(x, y).map(|color| color >> 8 & 255);
            green().max().unwrap() - green().min().unwrap() > 8
        };
        let Picture { width, height, .. } = self.native;
        points(width, height).filter(contrast).count() as f64 / f64::from(width * height)
    }

    fn assert_aligned(&self, name: &str) {
        let [x, y] = self.shift();
        let (scale, detail) = (self.scale, 100.0 * self.detail());
        println!("{name} at {scale}x: shift {x:+.2},{y:+.2}; detail in {detail:.1}% of pixels");
        // An ordered grid through the native position is itself off centre by half its spacing.
        let limit = 0.5 / f64::from(scale) + 0.1;
        assert!(x.abs().max(y.abs()) <= limit, "{name} has shifted");
    }
}

#[test]
fn the_menus_opaque_art_is_only_enlarged() {
    let Some(folder) = corpus::folder() else { return };
    for comparison in Comparison::at_scales(&folder.join("dumps/menu.gs.zst"), [2, 4]) {
        comparison.assert_aligned("menu");
        // The map of abutting tiles, the row of icons, and a portrait.
        for (at, size) in [([17, 305], [410, 87]), ([17, 405], [606, 30]), ([18, 58], [44, 44])] {
            assert_eq!(comparison.changed(at, size), 0.0, "{at:?}");
        }
        assert!(comparison.changed([270, 230], [160, 60]) > 0.9, "the 3D scene has no more detail");
    }
}

#[test]
fn bloom_keeps_its_detail_through_the_final_copy() {
    let Some(folder) = corpus::folder() else { return };
    for comparison in Comparison::at_scales(&folder.join("dumps/bloom.gs.zst"), [2]) {
        comparison.assert_aligned("bloom");
        assert!(comparison.detail() > 0.05);
    }
}

#[test]
#[ignore = "takes minutes on a software driver"]
fn every_scene_lines_up_with_its_native_picture() {
    let Some(folder) = corpus::folder() else { return };
    let files = fs::read_dir(folder.join("dumps")).unwrap().map(|entry| entry.unwrap().path());
    let mut dumps: Vec<_> = files.filter(|path| path.to_string_lossy().contains(".gs.")).collect();
    dumps.sort();
    assert_eq!(dumps.len(), 21);
    let words = std::env::var("TESSERA_CASES").unwrap_or_default();
    for dump in dumps {
        let name = dump.file_prefix().unwrap().to_string_lossy();
        if !words.split(',').any(|word| name.contains(word)) {
            continue;
        }
        for comparison in Comparison::at_scales(&dump, [2, 4]) {
            comparison.assert_aligned(&name);
            assert!(!matches!(&*name, "bloom" | "colossus") || comparison.detail() > 0.05);
        }
    }
}
