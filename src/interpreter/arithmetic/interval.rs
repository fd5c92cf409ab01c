//! Ranges of real numbers.

use super::format::Format;

#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub likely: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn point(value: f64) -> Self {
        Self {
            likely: value,
            low: value,
            high: value,
        }
    }

    /// The least interval that holds `likely` and all of `others`.
    pub fn spanning(likely: f64, others: impl IntoIterator<Item = f64>) -> Self {
        others
            .into_iter()
            .fold(Self::point(likely), |so_far, other| Self {
                likely,
                low: so_far.low.min(other),
                high: so_far.high.max(other),
            })
    }

    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    pub fn is_zero(self) -> bool {
        self.low == 0.0 && self.high == 0.0
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub fn least_magnitude(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    /// Either of the two. This one is the likelier.
    pub fn join(self, other: Self) -> Self {
        Self::spanning(self.likely, [self.low, self.high, other.low, other.high])
    }

    /// The image under a function that only rises or only falls.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let likely = function(self.likely);
        if self.is_point() {
            return Self::point(likely);
        }
        Self::spanning(likely, [function(self.low), function(self.high)])
    }

    /// The image under a function that only rises or only falls in each argument.
    pub fn combine(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let corners = [
            function(self.low, other.low),
            function(self.low, other.high),
            function(self.high, other.low),
            function(self.high, other.high),
        ];
        Self::spanning(function(self.likely, other.likely), corners)
    }

    /// Each bound moves out by its `error`, and one step more for our own rounding.
    pub fn widen(self, error: impl Fn(f64) -> f64) -> Self {
        Self {
            likely: self.likely,
            low: (self.low - error(self.low)).next_down(),
            high: (self.high + error(self.high)).next_up(),
        }
    }

    /// Allows a `relative` error, which changes no sign.
    pub fn blur(self, relative: f64, format: Format) -> Self {
        let error = |bound: f64| relative * bound.abs().max(format.smallest_normal());
        self.widen(error).with_signs_of(self)
    }

    /// Keeps to the side of zero that `other` is on, if it is on one.
    pub fn with_signs_of(self, other: Self) -> Self {
        Self {
            likely: self.likely,
            low: if other.low >= 0.0 {
                self.low.max(0.0)
            } else {
                self.low
            },
            high: if other.high <= 0.0 {
                self.high.min(0.0)
            } else {
                self.high
            },
        }
    }
}
