"""The mean price of an item in each region and month."""

REGIONS = {"DE": "Europe", "FR": "Europe", "GB": "Europe", "US": "America", "BR": "America"}


def mapper(_, line):
    try:
        fields = line.strip().split(",")
        month = fields[1][:7]
        region = REGIONS.get(fields[3], "Other")
        quantity = int(fields[5])
        yield f"{region} {month}", (quantity * float(fields[6]), quantity)
    except (ValueError, IndexError):
        pass


def reducer(key, values):
    revenue, items = 0.0, 0
    for amount, quantity in values:
        revenue += amount
        items += quantity
    yield key, revenue / items
