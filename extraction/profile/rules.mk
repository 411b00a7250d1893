$(B)/extraction/profile/builtin.o: extraction/profile/builtin.json

FITTER := $(B)/tests/extraction/profile/fit_builtin
profile: $(FITTER)
	python3 -B datasets/profile/corpus.py > $(B)/corpus.jsonl
	$(FITTER) datasets/profile/words.json < $(B)/corpus.jsonl > $(B)/builtin.json
	mv $(B)/builtin.json extraction/profile/builtin.json

.PHONY: profile
