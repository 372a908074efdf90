"""Items sold on each day of the week."""

import csv
from datetime import datetime

from mrjob.job import MRJob


class MROrdersByWeekday(MRJob):
    def mapper(self, _, line):
        row = next(csv.reader([line]))
        try:
            day = datetime.strptime(row[1], "%Y-%m-%d")
            yield day.strftime("%A"), int(row[5])
        except Exception:
            pass

    def reducer(self, weekday, quantities):
        yield weekday, sum(quantities)


if __name__ == "__main__":
    MROrdersByWeekday.run()
