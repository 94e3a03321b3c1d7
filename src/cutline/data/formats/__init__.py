"""One module for each kind of file. `cutline.data.files.FORMATS` lists them."""
