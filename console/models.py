from datetime import timedelta

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from jobs.models import UNFINISHED, Job
from studies.models import Study

PATIENCE = timedelta(seconds=20)


class Rights(models.Model):
    """What an admin has settled about an account. One with no row may make studies, but not spend."""

    user = models.OneToOneField(User, models.CASCADE, related_name="rights")
    only_reads = models.BooleanField(default=False)
    may_spend = models.BooleanField(default=False)  # on models and on Prolific
    signed_out_at = models.DateTimeField(null=True)  # no earlier sign-in link works

    @classmethod
    def of(cls, user: User) -> "Rights":
        return cls.objects.filter(user=user).first() or cls(user=user)


class Member(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        VIEWER = "viewer"

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(name="member_once", fields=["study", "user"])]


class Task(models.Model):
    """A study's latest long piece of work of one kind, and how it ended. A job in the ledger does it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="tasks")
    kind = models.CharField(max_length=20)
    actor = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    stage = models.TextField(blank=True)  # empty until it starts
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="task_kind_once", fields=["study", "kind"])]

    @property
    def job_key(self) -> str:
        return f"console:{self.pk}"

    @property
    def is_running(self) -> bool:
        return not self.finished_at and Job.objects.filter(key=self.job_key, status__in=UNFINISHED).exists()

    @property
    def is_overdue(self) -> bool:
        return not self.stage and timezone.now() - self.created_at > PATIENCE

    @property
    def succeeded(self) -> bool:
        return bool(self.finished_at) and not self.error

    def reach(self, stage: str) -> None:
        self.stage = stage
        Task.objects.filter(pk=self.pk).update(stage=stage)
