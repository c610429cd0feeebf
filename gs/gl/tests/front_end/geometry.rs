//! Properties of clipping and of concave polygons.

use fastrand::Rng;
use glam::{DMat3, DVec2, DVec4, Vec4Swizzles, dvec2, dvec4};
use tessera_gl::*;
use tessera_model::gif::{Path, Sink};
use tessera_model::privileged::Privileged;
use tessera_model::reg::{self, Xyoffset, Xyzf};

use crate::{for_seeds, run};

/// Nearer than this to an edge, in pixels, the GS's grid decides.
const MARGIN: f64 = 0.25;
const WINDOW: DVec2 = dvec2(WIDTH as f64, HEIGHT as f64);

/// The triangles in the packets, in GL's window coordinates, with each corner's colour.
#[derive(Default)]
struct Triangles {
    all: Vec<[(DVec2, u32); 3]>,
    queue: [(DVec2, u32); 3],
    offset: Xyoffset,
    color: u32,
    q: u32,
}

impl Sink for Triangles {
    fn write(&mut self, address: u8, value: u64) {
        match address {
            reg::XYOFFSET_1 => self.offset = value.into(),
            reg::RGBAQ => self.color = value as u32,
            reg::XYZF2 | reg::XYZF3 => {
                let (at, offset) = (Xyzf::from(value), self.offset);
                let pixels =
                    |at: u16, offset: u16| (f64::from(at) - f64::from(offset)) / 16.0 + 0.5;
                let point =
                    dvec2(pixels(at.x(), offset.ofx()), WINDOW.y - pixels(at.y(), offset.ofy()));
                self.queue = [self.queue[1], self.queue[2], (point, self.color)];
                self.all.extend((address == reg::XYZF2).then_some(self.queue));
            }
            _ => {}
        }
    }

    fn image(&mut self, _: &[u8]) {}

    fn q_latch(&mut self) -> &mut u32 {
        &mut self.q
    }
}

impl Output for Triangles {
    fn gif(&mut self, packets: &[u8]) -> OutputResult {
        Path::default().feed(packets.as_chunks().0, self);
        Ok(())
    }

    fn read(&mut self, _: &mut [u8]) -> OutputResult {
        unreachable!()
    }

    fn vsync(&mut self, _: &Privileged) -> OutputResult {
        Ok(())
    }
}

impl Triangles {
    fn of(setup: &str, primitive: Primitive, points: &[DVec4]) -> Self {
        let mut gl = Context::new(Self::default());
        run(&mut gl, setup);
        gl.begin(primitive);
        for (index, point) in points.iter().map(|point| point.as_vec4()).enumerate() {
            gl.color3((index % 256) as f32 / 255.0, 0.0, 0.0);
            gl.vertex4(point.x, point.y, point.z, point.w);
        }
        gl.end();
        assert_eq!(gl.get_error(), None);
        std::mem::take(gl.output())
    }

    /// How often a point is covered, counting clockwise triangles as `clockwise` each.
    fn count(&self, point: DVec2, clockwise: i32) -> i32 {
        let cover = |corners: &[(DVec2, u32); 3]| {
            let [a, b, c] = corners.map(|(corner, _)| corner - point);
            let areas = [a.perp_dot(b), b.perp_dot(c), c.perp_dot(a)];
            let all = |sign: f64| i32::from(areas.iter().all(|area| area * sign > 0.0));
            all(1.0) + all(-1.0) * clockwise
        };
        self.all.iter().map(cover).sum()
    }
}

fn signed(rng: &mut Rng) -> f64 {
    f64::from(rng.f32() * 2.0 - 1.0)
}

/// A point in clip coordinates, which may be far off or behind the eye.
fn wild_point(rng: &mut Rng) -> DVec4 {
    let reach = [1.0, 2.0, 30.0, 1000.0][rng.usize(..4)];
    let point =
        dvec4(signed(rng) * reach, signed(rng) * reach, signed(rng) * 1.5, 0.7 + signed(rng));
    point.as_vec4().as_dvec4()
}

fn window_point(rng: &mut Rng) -> DVec2 {
    dvec2(rng.f64(), rng.f64()) * WINDOW
}

/// What `inside` says of a point, if it says the same all around it.
fn clearly(point: DVec2, inside: impl Fn(DVec2) -> bool) -> Option<bool> {
    let around = |step| {
        inside(point + DVec2::from_angle(f64::from(step) * std::f64::consts::FRAC_PI_8) * MARGIN)
    };
    (0..16).all(|step| around(step) == inside(point)).then(|| inside(point))
}

#[test]
fn a_clipped_triangle_covers_just_what_is_within_the_frustum() {
    let covered = std::cell::Cell::new(0);
    for_seeds(400, |rng, seed| {
        let corners = [0; 3].map(|_| wild_point(rng));
        let triangles = Triangles::of("", Primitive::Triangles, &corners);
        // The weights with which the corners sum to a pixel's ray; no clipping is needed for this.
        let inverse =
            DMat3::from_cols_array_2d(&corners.map(|corner| corner.xyw().into())).inverse();
        let inside = |point: DVec2| {
            let weights = inverse * (point / WINDOW * 2.0 - 1.0).extend(1.0);
            let z: f64 = (0..3).map(|index| weights[index] * corners[index].z).sum();
            weights.min_element() >= 0.0 && z.abs() <= 1.0
        };
        let winding = inverse.determinant().signum() as i32;
        for point in (0..100).map(|_| window_point(rng)) {
            if let Some(inside) = clearly(point, inside) {
                assert_eq!(
                    triangles.count(point, -1),
                    winding * i32::from(inside),
                    "seed {seed} at {point}"
                );
                covered.set(covered.get() + i32::from(inside));
            }
        }
    });
    assert!(covered.get() > 4000);
}

#[test]
fn triangles_around_the_eye_leave_no_crack_when_clipped_and_split() {
    for_seeds(40, |rng, seed| {
        // A pyramid, seen from within, that fills the window.
        let mut points = vec![dvec4(signed(rng), signed(rng), -5.0 - 40.0 * rng.f64(), 1.0)];
        points.extend((0..7).map(|step| {
            (DVec2::from_angle(f64::from(step) * 0.9) * (6.0 + 30.0 * rng.f64()))
                .extend(rng.f64())
                .extend(1.0)
        }));
        points.push(points[1]);
        let triangles =
            Triangles::of("Perspective 70 1.33 0.1 100", Primitive::TriangleFan, &points);
        assert!(triangles.all.len() > 20);
        // Points just beside the triangles' edges, where a crack would be.
        for _ in 0..300 {
            let [(a, _), (b, _), _] = triangles.all[rng.usize(..triangles.all.len())];
            let point = a.lerp(b, rng.f64()) + dvec2(signed(rng), signed(rng)) / 200.0;
            if point == point.clamp(DVec2::ZERO, WINDOW) {
                assert_eq!(triangles.count(point, -1), 1, "seed {seed} at {point}");
            }
        }
    });
}

#[test]
fn a_clipped_line_covers_its_visible_points_and_stays_on_its_course() {
    for_seeds(400, |rng, seed| {
        let ends = [0; 2].map(|_| wild_point(rng));
        let triangles = Triangles::of("LineWidth 3", Primitive::Lines, &ends);
        let project = |point: DVec4| (point.xy() / point.w + 1.0) / 2.0 * WINDOW;
        let at = |t: f64| ends[0].lerp(ends[1], t);
        let visible = |point: DVec4| point.xyz().abs().max_element() < point.w;
        for t in (1..50).map(|step| f64::from(step) / 50.0) {
            let [before, point, after] = [t - 0.01, t, t + 0.01].map(at);
            let long =
                [before, after].iter().all(|&end| project(end).distance(project(point)) > 0.5);
            if long && [before, point, after].into_iter().all(visible) {
                assert!(triangles.count(project(point), 1) > 0, "seed {seed} at {t}");
            }
        }
        let (start, course) = (project(ends[0]), (project(ends[1]) - project(ends[0])).normalize());
        for &(corner, _) in triangles.all.iter().flatten() {
            assert!(course.perp_dot(corner - start).abs() < 1.5 + MARGIN, "seed {seed}");
        }
    });
}

#[test]
fn flat_shading_keeps_the_provoking_colour_through_clipping() {
    use Primitive::*;
    for_seeds(100, |rng, seed| {
        for (primitive, count, provoking) in
            [(Lines, 2, 1), (Triangles, 3, 2), (Quads, 4, 3), (Polygon, 5, 0)]
        {
            let points: Vec<_> = (0..count).map(|_| wild_point(rng)).collect();
            for &(_, color) in
                self::Triangles::of("ShadeModel FLAT", primitive, &points).all.iter().flatten()
            {
                assert_eq!(color & 0xFF, provoking, "seed {seed}, {primitive:?}");
            }
        }
    });
}

#[test]
fn a_concave_polygon_is_filled_once_by_the_even_odd_rule() {
    for_seeds(300, |rng, seed| {
        // On the coarse grids, points repeat and edges overlap.
        let grid = [4.0, 8.0, 4096.0][rng.usize(..3)];
        let corner = |rng: &mut Rng| (dvec2(signed(rng), signed(rng)) * 1.2 * grid).round() / grid;
        let outline: Vec<_> = (0..rng.usize(3..24)).map(|_| corner(rng)).collect();
        let lift =
            |point: &DVec2| point.extend(point.x * 0.25).extend(1.0) * f64::from(rng.u8(1..4));
        let points: Vec<_> = outline.iter().map(lift).collect();
        let triangles = Triangles::of("", Primitive::ConcavePolygon, &points);
        let edges = || {
            let window = outline.iter().map(|point| (point + 1.0) / 2.0 * WINDOW);
            window.clone().zip(window.cycle().skip(1))
        };
        for point in (0..200).map(|_| window_point(rng)) {
            let near =
                |(a, b): (DVec2, DVec2)| (b - a).normalize().perp_dot(point - a).abs() < MARGIN;
            let crosses = |&(a, b): &(DVec2, DVec2)| {
                (a.y > point.y) != (b.y > point.y)
                    && point.x < a.lerp(b, (point.y - a.y) / (b.y - a.y)).x
            };
            let expected = edges().filter(crosses).count() as i32 % 2;
            // Rounding can fold a sliver over its neighbours, which then has the other winding.
            let count = triangles.count(point, -1).abs();
            assert!(edges().any(near) || count == expected, "seed {seed} at {point}");
        }
    });
}

#[test]
fn surplus_vertices_are_dropped() {
    use Primitive::*;
    let points = [[0.0, 0.0], [0.5, 0.0], [0.5, 0.5], [0.0, 0.5], [-0.2, 0.3]]
        .map(|[x, y]| dvec4(x, y, 0.0, 1.0));
    // The triangles from 0 to 5 vertices; a point or a line is two.
    for (primitive, expected) in [
        (Points, [0, 2, 4, 6, 8, 10]),
        (Lines, [0, 0, 2, 2, 4, 4]),
        (LineLoop, [0, 0, 4, 6, 8, 10]),
        (LineStrip, [0, 0, 2, 4, 6, 8]),
        (Triangles, [0, 0, 0, 1, 1, 1]),
        (TriangleStrip, [0, 0, 0, 1, 2, 3]),
        (TriangleFan, [0, 0, 0, 1, 2, 3]),
        (Quads, [0, 0, 0, 0, 2, 2]),
        (QuadStrip, [0, 0, 0, 0, 2, 2]),
        (Polygon, [0, 0, 0, 1, 2, 3]),
        (ConcavePolygon, [0, 0, 0, 1, 2, 3]),
    ] {
        let counts = std::array::from_fn(|count| {
            self::Triangles::of("", primitive, &points[..count]).all.len()
        });
        assert_eq!(counts, expected, "{primitive:?}");
    }
}

#[test]
fn only_primitives_with_a_nan_or_infinite_vertex_are_dropped() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        for axis in 0..4 {
            let mut points: Vec<_> =
                (0..8).map(|i| dvec4(f64::from(i) / 9.0, f64::from(i % 2), 0.0, 1.0)).collect();
            points[3][axis] = bad;
            let count = |primitive| Triangles::of("", primitive, &points).all.len();
            let primitives = [
                Primitive::Points,
                Primitive::LineStrip,
                Primitive::TriangleStrip,
                Primitive::ConcavePolygon,
            ];
            assert_eq!(primitives.map(count), [14, 10, 3, 0]);
        }
    }
}
