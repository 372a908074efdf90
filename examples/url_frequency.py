"""The ten most requested URLs in a web server's log, in the Common Log Format."""

import re

import mrfast

REQUEST = re.compile(r'"[A-Z]+ ([^ ?"]+)')


def url(line):
    if request := REQUEST.search(line):
        yield request[1], 1


job = mrfast.Job([mrfast.Step(url, sum), mrfast.top(10)])
