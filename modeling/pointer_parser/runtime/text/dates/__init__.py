"""A small English grammar of dates, times and durations. It accounts for every word, or gives no answer."""
