"""The terminal, the page, data frames and charts. They render what analyses describe, and know none of them."""
