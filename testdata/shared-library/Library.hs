module Library () where

import Control.Concurrent
import Foreign.C

foreign export ccall sum_in_threads :: CInt -> IO CInt

sum_in_threads :: CInt -> IO CInt
sum_in_threads n = do
  results <- newEmptyMVar
  mapM_ (\k -> forkIO (threadDelay 60000000 >> putMVar results k)) [1 .. n]
  sum <$> mapM (const (takeMVar results)) [1 .. n]
