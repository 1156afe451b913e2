//! The closures that controls take.
//!
//! A `dyn Fn` links three ways of calling each closure. Most are getters and actions, whose traits have one.

/// Gives a value. The control follows the signals that it reads.
pub trait Getter<T>: Send + Sync + 'static {
    fn value(&self) -> T;
}

impl<T, F: Fn() -> T + Send + Sync + 'static> Getter<T> for F {
    fn value(&self) -> T {
        self()
    }
}

pub trait Action: Send + Sync + 'static {
    fn perform(&self);
}

impl<F: Fn() + Send + Sync + 'static> Action for F {
    fn perform(&self) {
        self();
    }
}

/// Takes what the user has typed or chosen.
pub trait Setter<T>: Fn(T) + Send + Sync + 'static {}

impl<T, F: Fn(T) + Send + Sync + 'static> Setter<T> for F {}
