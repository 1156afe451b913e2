//! The views. [`page`] and [`embed`] put them together.

mod build;
mod calls;
mod comparison;
mod controls;
mod diagram;
mod editor;
pub mod embed;
mod explanation;
mod frame;
mod inspect;
mod inspected;
mod lanes;
mod live;
mod log;
mod numbers;
mod offer;
pub mod page;
mod player;
mod recorded;
mod repair;
mod replay;
mod run;
mod stats;
mod timeline;
mod tools;
mod verdict;
