"""The app's pages, and the queue and routes that keep their pictures moving."""
