from django.http import HttpResponse
from django.urls import path
from django.utils.timezone import localtime

from .models import Loan


def loans(request):
    lines = [f"{loan.title} is due {localtime(loan.due):%Y-%m-%d %H:%M %Z}\n" for loan in Loan.objects.all()]
    return HttpResponse(lines, content_type="text/plain")


urlpatterns = [path("loans/", loans)]
