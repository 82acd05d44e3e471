from django.apps import AppConfig


class GenerationConfig(AppConfig):
    name = "generation"

    def ready(self) -> None:
        from generation import calls, inquiry_jobs, orders, replies
        from jobs.handlers import register

        register(orders.KIND, calls.handler_for(replies.Replying))
        for purpose in (inquiry_jobs.AskingJudges, inquiry_jobs.AskingProbes):
            register(purpose.inquiry.kind, calls.handler_for(purpose))
