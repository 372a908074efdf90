"""The lowest temperature at each station, in Fahrenheit."""

from mrjob.job import MRJob


class MRMinTemperature(MRJob):
    def to_fahrenheit(self, tenths_of_celsius):
        celsius = float(tenths_of_celsius) / 10.0
        return celsius * 1.8 + 32.0

    def mapper(self, _, line):
        (station, _date, kind, reading, _x, _y, _z, _w) = line.split(",")
        if kind == "TMIN":
            yield station, self.to_fahrenheit(reading)

    def reducer(self, station, temperatures):
        yield station, min(temperatures)


if __name__ == "__main__":
    MRMinTemperature.run()
