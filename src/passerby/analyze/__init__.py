"""From tracks to answers: people, crossings, visits and groups."""
