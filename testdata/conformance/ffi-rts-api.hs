-- RtsAPI.h from a C main: every rts_mk* and rts_get*, rts_apply, each rts_eval*, the scheduler's
-- status, program arguments and statistics. This side hands out closures by name.
module Lib () where
import Control.Concurrent
import Control.Exception
import Foreign
import Foreign.C
import System.Environment
import System.Mem

foreign export ccall "closure" closure :: CString -> IO (Ptr ())

closure :: CString -> IO (Ptr ())
closure cname = peekCString cname >>= \name -> case name of
  "Char" -> give (succ :: Char -> Char)
  "Int" -> give (pred :: Int -> Int)
  "Int8" -> give (pred :: Int8 -> Int8)
  "Int16" -> give (pred :: Int16 -> Int16)
  "Int32" -> give (pred :: Int32 -> Int32)
  "Int64" -> give (pred :: Int64 -> Int64)
  "Word" -> give (complement :: Word -> Word)
  "Word8" -> give (complement :: Word8 -> Word8)
  "Word16" -> give (complement :: Word16 -> Word16)
  "Word32" -> give (complement :: Word32 -> Word32)
  "Word64" -> give (complement :: Word64 -> Word64)
  "Float" -> give ((/ 4) :: Float -> Float)
  "Double" -> give ((/ 4) :: Double -> Double)
  "Bool" -> give not
  "Ptr" -> give ((`plusPtr` 8) :: Ptr () -> Ptr ())
  "FunPtr" -> give (id :: FunPtr () -> FunPtr ())
  "StablePtr" -> give (id :: StablePtr () -> StablePtr ())
  "length" -> give (length :: String -> Int)
  "deep" -> give (\n -> fromInteger (foldr (+) 0 [1 .. toInteger (n :: Int)]) :: Int)
  "io" -> give (\a b -> performMajorGC >> yield >> pure (a * b + 1 :: Int))
  "action" -> give (length <$> getArgs)
  "lazy" -> give (pure (throw Overflow) :: IO Int)
  "throw" -> give (throwIO Overflow :: IO Int)
  "args" -> give ((== ["x", "y"]) <$> getArgs)
  _ -> fail name
  where
    give :: a -> IO (Ptr ())
    give x = castStablePtrToPtr <$> newStablePtr x
