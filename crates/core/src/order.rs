//! The one sort. Each instance of a generic sort would add several kilobytes to the download.

/// The items by ascending place, and in their own order where places are equal.
pub(crate) fn sorted_by_place<T>(items: &[T], place: impl Fn(&T) -> u32) -> Vec<&T> {
    let mut order: Vec<(u32, usize)> = items.iter().map(place).zip(0..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, index)| &items[index]).collect()
}
