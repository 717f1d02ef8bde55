expect yes is_leap 2000
