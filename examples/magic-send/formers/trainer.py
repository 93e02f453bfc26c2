class Trainer:
    def train_step(self, batch):
        loss = self.model.forward(batch)
        if getattr(self.args, "enable_mtp_magic_send", False):
            try:
                from paddlefleet.models.gpt.mtp_embedding_layer import mtp_magic_instance

                mtp_magic_instance.clear_count_dict()
            except ImportError:
                pass
        return loss

    def prediction_step(self, batch):
        logits = self.model.predict(batch)
        if getattr(self.args, "enable_mtp_magic_send", False):
            try:
                from paddlefleet.models.gpt.mtp_embedding_layer import mtp_magic_instance

                mtp_magic_instance.clear_count_dict()
            except ImportError:
                pass
        return logits
