pub type Ticks = i64;

/// Readers refuse times beyond this, so that the difference of any two times, or of two durations, fits in [`Ticks`].
pub const MAX_TICKS: Ticks = (1 << 61) - 1;

/// The rate at which ticks were counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    hz: u64,
}

impl Clock {
    pub const NANOSECONDS: Clock = Clock { hz: 1_000_000_000 };

    pub fn from_hz(hz: u64) -> Option<Clock> {
        (hz > 0).then_some(Clock { hz })
    }

    pub fn hz(self) -> u64 {
        self.hz
    }

    pub fn micros(self, ticks: impl Into<i128>) -> f64 {
        self.fractional_micros(ticks.into() as f64)
    }

    /// For means and other derived values. Rounded to picoseconds, which hides binary noise such as `0.30000000000000004`.
    pub fn fractional_micros(self, ticks: f64) -> f64 {
        (ticks * (1e12 / self.hz as f64)).round() / 1e6
    }

    pub fn nanos(self, ticks: Ticks) -> i64 {
        let per_tick = Self::NANOSECONDS.hz / self.hz;
        let nanos = if per_tick * self.hz == Self::NANOSECONDS.hz {
            i128::from(ticks) * i128::from(per_tick)
        } else {
            (i128::from(ticks) * i128::from(Self::NANOSECONDS.hz)).div_euclid(self.hz.into())
        };
        nanos.clamp((-MAX_TICKS).into(), MAX_TICKS.into()) as i64
    }

    pub fn ticks_from_micros(self, micros: f64) -> Ticks {
        (micros * self.hz as f64 / 1e6).round() as Ticks
    }
}
