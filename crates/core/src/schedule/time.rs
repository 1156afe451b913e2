//! The one clock. Its time comes from the host with each event.

/// A moment on any steady clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant {
    micros: u64,
}

impl Instant {
    /// The clock's reading in milliseconds.
    pub fn millis(self) -> f64 {
        self.micros as f64 / 1000.0
    }

    /// `None` for a delay without end.
    pub(crate) fn after(self, millis: f64) -> Option<Self> {
        let micros = self.micros.checked_add((millis * 1000.0).ceil() as u64)?;
        (micros < u64::MAX).then_some(Self { micros })
    }
}

/// From milliseconds.
impl From<f64> for Instant {
    fn from(millis: f64) -> Self {
        Self { micros: (millis * 1000.0).round() as u64 }
    }
}
