//! Which positions a primitive covers. Positions are in sixteenths of a pixel.

pub type Point = [i32; 2];

/// The coverage of anything but an antialiased edge.
pub const FULL: i32 = 128;

/// A line, or an edge of a triangle.
#[derive(Clone, Copy)]
pub struct Segment {
    pub from: Point,
    pub to: Point,
}

impl Segment {
    pub fn delta(self, axis: usize) -> i32 {
        self.to[axis] - self.from[axis]
    }

    pub fn major(self) -> usize {
        usize::from(self.delta(0).abs() < self.delta(1).abs())
    }

    /// The least and greatest position on the major axis.
    pub fn ends(self) -> (i32, i32) {
        let (from, to) = (self.from[self.major()], self.to[self.major()]);
        (from.min(to), from.max(to))
    }

    /// Twice the signed area that the segment spans with `p`.
    pub fn area(self, p: Point) -> i64 {
        let term = |a: usize, b: usize| i64::from(self.delta(a)) * i64::from(p[b] - self.from[b]);
        term(0, 1) - term(1, 0)
    }

    /// The segment's minor coordinate less that of `p`, as a numerator and a positive divisor.
    fn distance(self, p: Point) -> (i64, i64) {
        let (major, minor) = (self.major(), 1 - self.major());
        let [run, rise] = [major, minor].map(|axis| i64::from(self.delta(axis)));
        let [along, across] = [major, minor].map(|axis| i64::from(p[axis] - self.from[axis]));
        ((rise * along - run * across) * run.signum(), run.abs())
    }

    /// Whether the diamond-exit rule keeps a pixel of the major axis.
    fn keeps(self, pixel: i32) -> bool {
        let (major, direction) = (self.major(), self.delta(self.major()).signum());
        // The first pixel that the line has not left at `end`.
        let next = |end: Point| {
            let [a, b] = [major, 1 - major].map(|axis| end[axis] - 16 * nearest(end[axis]));
            let distance = a.abs() + b.abs();
            let exited = a * direction > 0 && (distance > 8 || distance == 8 && b >= 0);
            nearest(end[major]) * direction + i32::from(exited)
        };
        (next(self.from)..next(self.to)).contains(&(pixel * direction))
    }
}

fn nearest(position: i32) -> i32 {
    (position + 8) >> 4
}

/// AA1 coverage at a distance.
fn falling((distance, divisor): (i64, i64)) -> i32 {
    (128 * divisor - 8 * distance.abs()).div_euclid(divisor).min(127) as i32
}

/// Three corners that span some area.
#[derive(Clone, Copy)]
pub struct Triangle {
    pub corners: [Point; 3],
    /// Twice the area, with the winding's sign.
    pub area: i64,
}

impl Triangle {
    pub fn new(corners: [Point; 3]) -> Option<Self> {
        let area = Segment { from: corners[0], to: corners[1] }.area(corners[2]);
        (area != 0).then_some(Self { corners, area })
    }

    /// The edge that starts at a corner.
    pub fn edge(&self, corner: usize) -> Segment {
        Segment { from: self.corners[corner], to: self.corners[(corner + 1) % 3] }
    }

    fn is_top_or_left(&self, edge: usize) -> bool {
        let [dx, dy] = [0, 1].map(|axis| self.edge(edge).delta(axis) * self.area.signum() as i32);
        dy < 0 || dy == 0 && dx > 0
    }

    fn is_inside(&self, edge: usize, p: Point) -> bool {
        let side = self.edge(edge).area(p) * self.area.signum();
        side > 0 || side == 0 && self.is_top_or_left(edge)
    }

    fn fringe(&self, edge: usize, pixel: Point, p: Point) -> Option<i32> {
        let segment = self.edge(edge);
        let (least, greatest) = segment.ends();
        let alongside = (least..greatest).contains(&(16 * pixel[segment.major()]));
        let beyond = (0..3).all(|other| self.is_inside(other, p) == (other != edge));
        let (distance, divisor) = segment.distance(p);
        let near = distance.abs() < 16 * divisor + i64::from(self.is_top_or_left(edge));
        (alongside && beyond && near).then(|| falling((distance, divisor)))
    }
}

/// A primitive, or one fringe of an AA1 triangle.
#[derive(Clone, Copy)]
pub enum Shape {
    Point(Point),
    /// Opposite corners.
    Sprite(Segment),
    Line {
        segment: Segment,
        aa1: bool,
    },
    Triangle(Triangle),
    Fringe {
        triangle: Triangle,
        edge: usize,
    },
}

impl Shape {
    /// The coverage at `offset` from a pixel's native position, if anything is drawn there.
    pub fn coverage(&self, pixel: Point, offset: Point) -> Option<i32> {
        let p = [16 * pixel[0] + offset[0], 16 * pixel[1] + offset[1]];
        match *self {
            Self::Point(point) => (point.map(nearest) == pixel).then_some(FULL),
            Self::Sprite(Segment { from, to }) => {
                let within = |i: usize| (from[i].min(to[i])..from[i].max(to[i])).contains(&p[i]);
                (within(0) && within(1)).then_some(FULL)
            }
            Self::Line { segment, aa1 } => {
                let (distance, divisor) = segment.distance(p);
                let reach = divisor * if aa1 { 16 } else { 8 };
                let near = (-reach..reach).contains(&distance);
                (near && segment.keeps(pixel[segment.major()]))
                    .then(|| if aa1 { falling((distance, divisor)) } else { FULL })
            }
            Self::Triangle(triangle) => {
                (0..3).all(|edge| triangle.is_inside(edge, p)).then_some(FULL)
            }
            Self::Fringe { triangle, edge } => triangle.fringe(edge, pixel, p),
        }
    }

    /// Antialiased edges test Z but never write it.
    pub fn writes_z(&self) -> bool {
        !matches!(self, Self::Fringe { .. } | Self::Line { aa1: true, .. })
    }
}
